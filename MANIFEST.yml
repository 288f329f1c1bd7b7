title: gr-cognitive
version: 0.1.0
brief: Names the Wi-Fi bursts and modulations on the air, and denoises IQ
tags:
  - sdr
  - machine learning
  - signal classification
  - spectrum sensing
  - wifi
  - denoising
  - onnx
  - sigmf
author:
  - the gr-cognitive contributors
copyright_owner:
  - the gr-cognitive contributors
license: GPL-3.0-or-later
gr_supported_version:
  - "3.10"
repo:
website:
description: |-
  Blocks, a command and Python functions that name each Wi-Fi burst in a 20 MHz channel
  (802.11b, g, n, ac, ax or unknown), find and name modulations, and denoise IQ. The models ship
  with the module and run on ONNX Runtime, so it works offline. It also implements the T-PRIME
  and RadioLLM papers.
file_format: 1
