# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Where a submission is compiled. A compiler reads whatever file a source names, so it
# gets the system's programs, the headers, and nothing of anyone's.

# confined FOLDER COMMAND...: in FOLDER as /work, unprivileged and with no network.
# FOLDER is the only thing that it can change. $kernel_tree is shown too, if it is set.
confined() {
	local box=(--die-with-parent --new-session --clearenv --setenv PATH /usr/bin:/usr/sbin
		--unshare-ipc --unshare-pid --unshare-net --unshare-uts)
	local drop=() path

	for path in /{,usr/}{bin,sbin,lib,lib64} /usr/{include,libexec} /etc/alternatives \
		${kernel_tree:+"$kernel_tree" "$cache/source"}; do
		box+=(--perms 0755 --dir "${path%/*}/" --ro-bind-try "$path" "$path")
	done
	box+=(--perms 0755 --dir /kheap/tools/lab --ro-bind "$top/include" /kheap/include
		--ro-bind "$top/tools/lab/include" /kheap/tools/lab/include
		--perms 0755 --dir /dev --dev-bind /dev/null /dev/null
		--perms 1777 --size $((256 << 20)) --tmpfs /tmp --bind "$1" /work --chdir /work)
	# Newer kernels' objtool insists on finding its stack there. The real /proc shows too much.
	box+=(--perms 0755 --dir /proc/self --perms 0444 --ro-bind-data 9 /proc/self/maps)
	if ((EUID)); then
		box+=(--unshare-user)
	else
		chown -R 65534:65534 "$1"
		chmod a+x "$1"
		box+=(--cap-drop ALL --cap-add CAP_SETUID --cap-add CAP_SETGID)
		drop=(setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps -all)
	fi
	bwrap "${box[@]}" "${drop[@]}" \
		prlimit --cpu=60 --as=$((2 << 30)) --fsize=$((64 << 20)) --core=0 "${@:2}" \
		</dev/null 9<<<'0-0 [stack]'
}

# sandbox_works FOLDER: FOLDER must be empty. Unreadable headers would fail every student.
sandbox_works() {
	local user

	user=$(confined "$1" id -u) && ((user)) &&
		confined "$1" cat /kheap/include/kheap/policy.h ${kernel_tree:+"$kernel_tree/.config"} >/dev/null
}
