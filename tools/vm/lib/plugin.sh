# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# --module and --gdb: a user's own module, and its symbols for the debugger.

# build_plugin FOLDER DESTINATION: as the grader would, but unconfined. Sets $plugin_build.
build_plugin() {
	local folder

	compgen -G "$1/*.c" >/dev/null || die "--module: there is no C file in '$1'"
	folder=$(realpath "$1")
	plugin_build=$build/plugins/$kernel_id-$(checksum <<<"$folder")
	with_lock "$plugin_build.lock" update_plugin "$folder" "$2"
	boot_with_dependencies "$2/submission.ko"
}

# boot_with_dependencies FILE: adds the kernel's modules that FILE needs to $boot_modules,
# each after those that it needs itself. modprobe would serve neither a sealed guest nor a
# build tree, since they have no /lib/modules.
boot_with_dependencies() {
	local name path

	for name in $(modinfo -F depends "$1" | tr ,- ' _'); do
		[[ $name != kheap && " ${boot_modules[*]} " != *" $name "* ]] || continue
		path=$(kernel_module "$name") ||
			die "--module: ${1##*/} needs the module $name, which this kernel lacks"
		boot_with_dependencies "$path"
		boot_modules+=("$name")
	done
}

update_plugin() {
	mkdir -p "$plugin_build"
	find "$plugin_build" \( -type l -o -name '*.ko' \) -delete
	find "$1" -maxdepth 1 -name '*.[ch]' ! -name '.*' ! -name '*.mod.c' \
		-exec ln -st "$plugin_build" {} +
	ln -s "$top/tools/lab/Kbuild.submission" "$plugin_build/Kbuild"
	kbuild "$plugin_build" KHEAP="$top" \
		KBUILD_EXTRA_SYMBOLS="$module_build/Module.symvers" ||
		die "the module in $1 did not build"
	cp "$plugin_build"/*.ko "$2"
}

# Only the guest knows where it has put each module, so the job writes gdb's commands.
# Code with no address would be laid over .text, so the freed .init.text is put aside.
write_gdb_job() {
	cat <<-EOF
		symbols() {
			cd "/sys/module/\$1/sections" 2>/dev/null || return 0
			printf 'add-symbol-file %s' "\$2"
			for name in .text* .exit.text .rodata* .data* .bss; do
				[ ! -e \$name ] || printf ' -s %s %s' \$name "\$(cat \$name)"
			done
			echo ' -s .init.text 0x1000'
		}
		(
			echo 'set confirm off'
			symbols kheap $(quote "$module_build/kheap.ko")
			symbols submission $(quote "${plugin_build-}/submission.ko")
			echo $(quote "target remote $(realpath -m "$gdb_socket")")
		) >kheap.gdb.new && mv kheap.gdb.new kheap.gdb
	EOF
}
