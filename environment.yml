# conda env create -f environment.yml && conda activate slang-lab && slang-lab lab
name: slang-lab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - anywidget
  - av
  - filelock
  - ipython
  - ipywidgets
  - jinja2
  - joblib
  - jupyterlab
  - lazy_loader
  - librosa
  - networkx
  - numba
  - numpy
  - openpyxl
  - pandas
  - pillow
  - plotly
  - pooch
  - pysoundfile
  - requests
  - scikit-learn
  - scipy
  - soxr-python
  - threadpoolctl
  - tqdm
  - traitlets
  - typer
  - umap-learn
  - pip
  - pip:
      - --editable .[test]
