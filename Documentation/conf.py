# SPDX-License-Identifier: GPL-2.0
# Sphinx's settings. `make docs` names the kernel source that has kernel-doc.
import os
import sys

linux = os.environ["LINUX_SOURCE"]
sys.path[:0] = [linux + "/Documentation/sphinx", linux + "/tools/lib/python"]

project = "kheap"
extensions = ["kerneldoc"]
primary_domain = "c"
highlight_language = "none"
html_show_copyright = False
html_theme_options = {"page_width": "1100px"}

kerneldoc_bin = linux + "/scripts/kernel-doc"
kerneldoc_srctree = os.path.abspath("..")
c_id_attributes = ["__must_check", "__user"]
