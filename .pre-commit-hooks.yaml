- id: inoculate-verify
  name: inoculate verify
  description: Fails if the files that agents load differ from inoculate.lock
  entry: inoculate verify --checkout-only
  language: python
  always_run: true
  pass_filenames: false

- id: inoculate-audit
  name: inoculate audit
  description: Fails if the files that agents load hold self-propagating or hidden text
  entry: inoculate audit --checkout-only
  language: python
  always_run: true
  pass_filenames: false
