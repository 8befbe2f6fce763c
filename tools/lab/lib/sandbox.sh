# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Where a submission is compiled. A compiler reads whatever file a source names, so it
# gets the system's programs, the headers, and nothing of anyone's.
#
# Landlock keeps it to those. On a kernel without Landlock, root can do the same with a
# jail: a folder that holds copies of them, and becomes the compiler's root.

confine=$top/build/user/lab/confine
jail=''
"$confine" || jail=$cache/jail

# Prints the name of a new folder, below which all boxes must be. A box is the one folder
# that a confined command can change. Nobody can list these folders, so in a jail a box
# with a random name is hidden from the others.
new_scratch() {
	local parent=$top/build

	if [[ $jail ]]; then
		((EUID == 0)) || die "this kernel has no Landlock, so only root can confine a build"
		cached jail fill_jail
		parent=$jail/work
	fi
	parent=$(mktemp -d "$parent/grade-XXXXXXXXXX")
	chmod 711 "$parent"
	echo "$parent"
}

fill_jail() {
	local packages=(gcc make libc6-dev libelf1 coreutils dash diffutils findutils grep mawk sed
		util-linux)

	say "this kernel has no Landlock, so the compiler is copied into $PWD (once)"
	mkdir -p usr/{bin,sbin,lib,lib64} dev proc/self work
	ln -sf usr/{bin,sbin,lib,lib64} .
	# shellcheck disable=SC2046
	apt-cache depends --recurse --installed --important "${packages[@]}" $(cross_packages) |
		grep '^[a-z]' | { xargs dpkg-query -L 2>/dev/null || true; } |
		grep -E '^(/usr)?/(s?bin|lib|lib64|libexec|include|[^/]*-linux-gnu)/' |
		tar -c --no-recursion --ignore-failed-read -T - 2>/dev/null | tar -x --keep-directory-symlink
	ln -sf mawk usr/bin/awk
	[[ -e dev/null ]] || mknod dev/null c 1 3
	chmod 666 dev/null
	# Newer kernels' objtool insists on finding its stack there.
	echo '0-0 [stack]' >proc/self/maps
	chmod -R a+rX .
	chmod 711 work
}

# open_box FOLDER: sets how a confined command knows these things:
#   box       FOLDER
#   headers   the selected kernel's tree, if there is one
#   compiler  gcc
open_box() {
	local path

	box=${1#"$jail"} headers=${kernel_tree-} compiler=${cross}gcc
	if [[ $jail ]]; then
		[[ ! $headers ]] || headers=/${kernel_tree##*/}
		[[ ! $headers ]] || cached "jail$headers" copy_headers .
		chmod 711 "${1%/*}"
		chown -R 65534:65534 "$1"
		confinement=(-j "$jail")
		return
	fi
	confinement=(-w "$box" -w /dev/null -r "$confine")
	for path in /{,usr/}{bin,sbin,lib,lib64} /usr/{include,libexec,"$arch-linux-gnu"} \
		${headers:+"$kernel_root" "$cache/source"}; do
		confinement+=(-r "$path")
	done
	# objtool needs /proc, which shows too much. So the compiler is confined again, without it.
	compiler="$confine ${confinement[*]} $compiler"
	confinement+=(-r /proc)
}

# confined COMMAND...: in the open box, with no network, and with limits on time and memory.
confined() {
	env -i PATH=/usr/bin:/usr/sbin TMPDIR="$box" "$confine" "${confinement[@]}" env -C "$box" \
		prlimit --cpu=60 --as=$((2 << 30)) --fsize=$((64 << 20)) --core=0 "$@" </dev/null
}
