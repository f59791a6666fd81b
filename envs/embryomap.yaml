# For --software-deployment-method conda. The library itself comes from the workflow's folder.
# Snakemake may run on another Python, so this has to hold every package that a job imports.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - contourpy==1.3.3
      - czifile==2019.7.2.3
      - goatools==1.6.9
      - imagecodecs==2026.3.6
      - jinja2==3.1.6
      - jsonschema==4.26.0
      - lazy-loader==0.6
      - liffile==2026.2.16
      - matplotlib==3.11.2
      - nd2==0.12.0
      - networkx==3.6.1
      - numba==0.68.1
      - numpy==2.4.6
      - oiffile==2026.2.8
      - onnxruntime==1.32.0
      - opencv-python-headless==5.1.0.95
      - openpyxl==3.1.5
      - pandas==2.3.3
      - pillow==13.0.0
      - pypdfium2==5.16.1
      - pyyaml==6.0.5
      - requests==2.34.2
      - scikit-fem==12.0.2
      - scikit-image==0.26.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - tifffile==2026.3.3
      - triangle==20250106
      - urllib3==2.8.1
      - xlsxwriter==3.3.7
      - zarr==3.1.6
