"""The atlas (report.html) and the workbook. `embryomap.report` lists what goes into them."""
