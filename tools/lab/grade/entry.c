// SPDX-License-Identifier: GPL-2.0
#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>

#include "entry.h"
#include "names.h"

#define SOURCE_BYTES_MAX	(1 << 20)
#define PATH_BYTES_MAX		1024
#define BLOCK_BYTES		65536

/* What an archive, with the archives inside it, may still unpack to. */
struct quota {
	int64_t bytes, files;
	const char *limits;
	/* A student's archive counts against the class's too. */
	struct quota *class;
};

static const struct quota student_quota = { 64 << 20, 10000, "64 MiB or 10,000 files", NULL };
static const struct quota class_quota = { 1 << 30, 200000, "1 GiB or 200,000 files", NULL };

static struct entry *entry_new(const char *name, mode_t mode, struct quota *quota)
{
	struct entry *entry = g_new0(struct entry, 1);

	entry->name = g_strdup(name);
	entry->quota = quota;
	if (S_ISDIR(mode)) {
		entry->kind = ENTRY_FOLDER;
	} else if (S_ISREG(mode)) {
		entry->kind = name_is_archive(name) ? ENTRY_ARCHIVE : ENTRY_FILE;
	} else {
		entry->kind = ENTRY_SPECIAL;
		entry->problem = g_strdup("is a link, or is not a plain file");
	}
	return entry;
}

struct entry *entry_new_folder(const char *name)
{
	struct entry *folder = entry_new(name, S_IFDIR, NULL);

	folder->children = g_ptr_array_new();
	return folder;
}

struct entry *entry_open(const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autofree char *name = g_path_get_basename(absolute);
	struct entry *entry;
	struct stat status;

	if (stat(path, &status))
		return NULL;
	entry = entry_new(name, status.st_mode, NULL);
	entry->path = g_strdup(path);
	if (entry->kind == ENTRY_ARCHIVE)
		entry->quota = g_memdup2(&class_quota, sizeof(class_quota));
	return entry;
}

/* Returns false. */
static G_GNUC_PRINTF(2, 3) bool set_problem(struct entry *entry, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	entry->problem = g_strdup_vprintf(format, args);
	va_end(args);
	return false;
}

static bool check_source_size(struct entry *source, int64_t size)
{
	return size <= SOURCE_BYTES_MAX || set_problem(source, "is larger than 1 MiB");
}

GBytes *entry_bytes(struct entry *entry)
{
	struct stat status;
	size_t length;
	char *text;

	if (entry->bytes || entry->problem)
		return entry->bytes;
	if (!stat(entry->path, &status) && !check_source_size(entry, status.st_size))
		return NULL;
	if (g_file_get_contents(entry->path, &text, &length, NULL))
		entry->bytes = g_bytes_new_take(text, length);
	else
		set_problem(entry, "cannot be read");
	return entry->bytes;
}

static void list_folder(struct entry *folder)
{
	g_autoptr(GDir) listing = g_dir_open(folder->path, 0, NULL);

	if (!listing)
		set_problem(folder, "cannot be read");
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		char *path = g_build_filename(folder->path, name, NULL);
		struct entry *child;
		struct stat status;

		child = entry_new(name, lstat(path, &status) ? 0 : status.st_mode, NULL);
		child->path = path;
		g_ptr_array_add(folder->children, child);
	}
}

struct unpacker {
	struct entry *archive;
	struct archive *reader;
	/* The folders made so far, by their paths in the archive. */
	GHashTable *folders;
};

static bool fail_to_unpack(struct unpacker *unpacker)
{
	return set_problem(unpacker->archive, "cannot be unpacked: %s",
			   archive_error_string(unpacker->reader) ?: "it is damaged");
}

static bool charge(struct unpacker *unpacker, int64_t bytes, int64_t files)
{
	for (struct quota *quota = unpacker->archive->quota; quota; quota = quota->class) {
		if (bytes > quota->bytes || files > quota->files)
			return set_problem(unpacker->archive, "unpacks to more than %s",
					   quota->limits);
		quota->bytes -= bytes;
		quota->files -= files;
	}
	return true;
}

/* A header may lie about the size, so what comes beyond it is charged as it comes. */
static bool read_member(struct unpacker *unpacker, struct entry *member, int64_t declared)
{
	bool is_wanted = member->kind == ENTRY_ARCHIVE ||
			 (member->kind == ENTRY_FILE && name_is_source(member->name));
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	g_autofree guint8 *block = g_malloc(BLOCK_BYTES);
	la_ssize_t length;

	if (!charge(unpacker, declared, 0))
		return false;
	while ((length = archive_read_data(unpacker->reader, block, BLOCK_BYTES)) > 0) {
		if (!charge(unpacker, MAX(length - declared, 0), 0))
			return false;
		declared = MAX(declared - length, 0);
		if (is_wanted && member->kind == ENTRY_FILE)
			is_wanted = check_source_size(member, bytes->len + length);
		if (is_wanted)
			g_byte_array_append(bytes, block, length);
	}
	if (is_wanted)
		member->bytes = g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
	return !length || fail_to_unpack(unpacker);
}

static struct entry *add_member(struct unpacker *unpacker, struct entry *folder, const char *name,
				mode_t mode)
{
	struct entry *member = entry_new(name, mode, unpacker->archive->quota);

	if (member->kind == ENTRY_FOLDER)
		member->children = g_ptr_array_new();
	g_ptr_array_add(folder->children, member);
	return member;
}

/* Windows has written both kinds of slash. */
static bool unpack_member(struct unpacker *unpacker, struct archive_entry *header)
{
	const char *path = archive_entry_pathname(header) ?: "";
	mode_t mode = archive_entry_hardlink(header) ? S_IFLNK : archive_entry_filetype(header);
	g_auto(GStrv) names = g_strsplit_set(path, "/\\", 0);
	g_autoptr(GString) prefix = g_string_new(NULL);
	struct entry *folder = unpacker->archive, *inner;

	if (!*path || strlen(path) > PATH_BYTES_MAX)
		return set_problem(unpacker->archive, "holds a name that cannot be read");
	if (!*names[0] || g_strv_contains((const char **)names, ".."))
		return set_problem(unpacker->archive, "holds '%s', a path outside its folder",
				   path);
	if (!charge(unpacker, 0, 1))
		return false;
	for (char **name = names; *name; name++) {
		if (!**name || !strcmp(*name, "."))
			continue;
		if (!name[1] && !S_ISDIR(mode))
			return read_member(unpacker, add_member(unpacker, folder, *name, mode),
					   MAX(archive_entry_size(header), 0));
		g_string_append_printf(prefix, "/%s", *name);
		inner = g_hash_table_lookup(unpacker->folders, prefix->str);
		if (!inner && !charge(unpacker, prefix->len, 0))
			return false;
		folder = inner ?: add_member(unpacker, folder, *name, S_IFDIR);
		g_hash_table_insert(unpacker->folders, g_strdup(prefix->str), folder);
	}
	return true;
}

static int open_reader(struct archive *reader, const struct entry *archive)
{
	archive_read_support_filter_gzip(reader);
	archive_read_support_filter_bzip2(reader);
	archive_read_support_filter_xz(reader);
	archive_read_support_format_7zip(reader);
	archive_read_support_format_tar(reader);
	archive_read_support_format_zip(reader);
	if (archive->path)
		return archive_read_open_filename(reader, archive->path, BLOCK_BYTES);
	return archive_read_open_memory(reader, g_bytes_get_data(archive->bytes, NULL),
					g_bytes_get_size(archive->bytes));
}

static void unpack_members(struct unpacker *unpacker)
{
	struct archive_entry *header;
	int status = open_reader(unpacker->reader, unpacker->archive);

	while (status >= ARCHIVE_WARN) {
		status = archive_read_next_header(unpacker->reader, &header);
		if (status == ARCHIVE_EOF)
			return;
		if (status >= ARCHIVE_WARN && !unpack_member(unpacker, header))
			return;
	}
	fail_to_unpack(unpacker);
}

static void forget_children(struct entry *folder)
{
	while (folder->children && folder->children->len) {
		struct entry *child = g_ptr_array_steal_index_fast(folder->children, 0);

		forget_children(child);
		g_clear_pointer(&child->children, g_ptr_array_unref);
		g_bytes_unref(child->bytes);
		g_free(child->problem);
		g_free(child->name);
		g_free(child);
	}
}

static void unpack(struct entry *archive)
{
	g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							      NULL);
	struct unpacker unpacker = { archive, NULL, folders };
	/* libarchive gives names in the locale's characters, and the user's may be only ASCII. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), usual = uselocale(utf8);
	struct quota *outer = archive->quota;

	/* An archive inside a student's archive shares that one's quota. */
	if (!outer || (!archive->path && outer->limits == class_quota.limits)) {
		archive->quota = g_memdup2(&student_quota, sizeof(student_quota));
		archive->quota->class = outer;
	}
	unpacker.reader = archive_read_new();
	unpack_members(&unpacker);
	archive_read_free(unpacker.reader);
	uselocale(usual);
	g_clear_pointer(&utf8, freelocale);
	g_clear_pointer(&archive->bytes, g_bytes_unref);
	/* Half of an archive might be graded as if it were all of it. */
	if (archive->problem)
		forget_children(archive);
}

static int compare_names(const void *one, const void *other)
{
	return strcmp((*(struct entry *const *)one)->name, (*(struct entry *const *)other)->name);
}

GPtrArray *entry_children(struct entry *entry)
{
	if (!entry->children) {
		entry->children = g_ptr_array_new();
		if (entry->kind == ENTRY_FOLDER)
			list_folder(entry);
		else if (entry->kind == ENTRY_ARCHIVE)
			unpack(entry);
	}
	for (guint i = entry->children->len; i--;)
		if (name_is_litter(((struct entry *)entry->children->pdata[i])->name))
			g_ptr_array_remove_index(entry->children, i);
	g_ptr_array_sort(entry->children, compare_names);
	return entry->children;
}
