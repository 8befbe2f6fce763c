# SPDX-License-Identifier: GPL-2.0
# The assembler includes these, so the compiler does not list them.
$(O)/obj/kheap/report/html.o: kheap/report/report.css kheap/report/report.js
