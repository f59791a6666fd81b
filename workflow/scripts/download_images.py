from _job import job

from embryomap.io.downloads import Downloader
from embryomap.io.results.tables import write_table

rows = job.params.rows
downloader = Downloader(job.params.retry_policy)
write_table(downloader.fetch_images(rows["address"], rows["path"]), job.output[0])
