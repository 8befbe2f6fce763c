/* SPDX-License-Identifier: GPL-2.0 */
/* A graded submission, for people, for Gradescope and for a spreadsheet. Each appends to @out. */
#ifndef GRADE_REPORT_H
#define GRADE_REPORT_H

#include "grade.h"

void report_text(const struct submission *submission, GString *out);
/* Which files would be graded. This one needs no grading first. */
void report_sources(const struct submission *submission, GString *out);
/* What the instructor must look at. A student's own report names no other student. */
void report_class(GPtrArray *all, GString *out);
void report_json(const struct submission *submission, GString *out);
void report_csv_heading(const struct lab *lab, GString *out);
void report_csv(const struct submission *submission, GString *out);

#endif
