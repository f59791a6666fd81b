from _job import job

from embryomap.io.download_cache import cached_path
from embryomap.io.downloads import Downloader
from embryomap.io.results.tables import write_table

address = job.params.address
downloader = Downloader(job.params.retry_policy)
receipt = downloader.fetch_file(address, cached_path(address, job.params.folder))
write_table(receipt, job.output[0])
