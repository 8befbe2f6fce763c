#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A submission's build, with namespaces denied. `make test-labs` tries the jail too.
# shellcheck disable=SC2016
. "$(dirname "$0")/../tap.sh"

without=$top/build/user/selftests/helpers/without
cd "$scratch" || exit

# in_sandbox SCRIPT: in bash, with the sandbox's functions and an open box.
in_sandbox() {
	"$without" namespaces bash -c '. "$0/vm/lib/common.sh"; . "$vm/lib/packages.sh"
		. "$0/lab/lib/sandbox.sh"
		folder=$(new_scratch); trap "rm -rf $folder" EXIT
		mkdir -p "$folder/own/build"; cp ./*.c "$folder/own/build"
		open_box "$folder/own/build"; '"$1" "$top/tools"
}

# compiles TEXT
compiles() {
	printf '%s\nint main(void) { return 0; }\n' "$1" >try.c
	in_sandbox 'confined $compiler -static -o try try.c'
}

# It prints its port, and ends with this test.
coproc perl -MIO::Socket::INET -e '$| = 1; $s = IO::Socket::INET->new(Listen => 5,
	LocalAddr => "127.0.0.1"); print $s->sockport, "\n"; <STDIN>'
read -r port <&"${COPROC[0]}"
cat >connect.c <<END
#include <arpa/inet.h>
#include <err.h>
int main(void)
{
	struct sockaddr_in to = { AF_INET, htons($port), { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (fd < 0 || connect(fd, (struct sockaddr *)&to, sizeof(to)))
		err(1, "no connection");
}
END
echo 'int secret;' >private.ini
chmod a+rx . private.ini
hidden='Permission denied|No such file|not found'

refuses "namespaces are denied here" 'not permitted' "$without" namespaces unshare -U true
check "a plain source builds" compiles '#include <stdio.h>'
refuses "a private test cannot be included" "$hidden" compiles "#include \"$PWD/private.ini\""
refuses "nor can the assembler read it" "$hidden" compiles "asm(\".incbin \\\"$PWD/private.ini\\\"\");"
refuses "nor is the checkout seen" "$hidden" compiles "#include \"$top/tools/lab/confine.c\""
refuses "nor other processes" "$hidden" compiles '#include "/proc/1/comm"'
refuses "nothing is written outside the box" "$hidden" in_sandbox "confined touch $PWD/written"
check "the listener can be reached from outside" sh -c 'gcc -o connect connect.c && ./connect'
refuses "but not from inside" 'no connection: Operation not permitted' \
	in_sandbox 'confined $compiler -static connect.c
		chmod +x "$folder/own/build/a.out"; confined ./a.out'
finish
