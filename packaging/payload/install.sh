#!/bin/sh
# A version is built in PREFIX/.staging and renamed into PREFIX/versions once it works. One more rename, of the link
# PREFIX/current, switches to it. So this script may be killed at any point.
# shellcheck disable=SC2015 # in `A && B || fail`, either failing is meant to fail
set -eu
umask 022
export LC_ALL=C

usage() {
    cat <<'END'
Usage: install.sh [--prefix DIR] [--signers FILE] [--no-switch | --rollback | --uninstall]

  Install this version of mhscore beside the last, check it, and switch PREFIX/bin/mhscore to it.

    sudo ./install.sh --signers /root/allowed_signers
    ./install.sh --prefix ~/mhscore
    sudo /opt/mhscore/current/install.sh --rollback

Options:
  --prefix DIR    Where to install.  [default: /opt/mhscore, or where this script is installed]
  --signers FILE  Require a signature by a key in this allowed_signers file, now and at every upgrade.
  --no-switch     Install and check, but keep the current version in use.
  --rollback      Switch to the version that was in use before this one.
  --uninstall     Remove every version, and nothing that was not installed.
END
}

fail() {
    echo "Error: $1" >&2
    exit "${2:-1}"
}

need() {
    for tool; do
        command -v "$tool" >/dev/null || fail "$tool is needed, and is not on the PATH."
    done
}

check_archive() {
    [ -f SHA256SUMS ] && [ -f python.tar ] || fail "To install, run the install.sh in an unpacked archive."
    [ -n "$signers" ] || [ ! -e "$prefix/allowed_signers" ] || signers=$prefix/allowed_signers
    if [ -n "$signers" ]; then
        need ssh-keygen
        [ -r "$signers" ] || fail "$signers cannot be read."
        [ -f SHA256SUMS.sig ] || fail "This archive is not signed, and $signers requires it."
        ssh-keygen -Y verify -f "$signers" -I mhscore -n mhscore -s SHA256SUMS.sig <SHA256SUMS ||
            fail "This archive was changed after signing, or was not signed by a key in $signers."
    else
        echo "No signature is checked, since --signers was not given."
    fi
    sha256sum --check --quiet --strict SHA256SUMS || fail "This archive is damaged or was changed; copy and unpack it again."
}

check_machine() {
    [ "$(uname -sm)" = "Linux x86_64" ] || fail "This archive is for Linux on x86-64."
    found=$(getconf GNU_LIBC_VERSION 2>/dev/null) || found="another C library"
    printf 'glibc %s\n%s\n' "$glibc" "$found" | sort -CV || fail "This archive needs glibc $glibc or later; found $found."
    for flag in $cpu_flags; do
        grep -qw "$flag" /proc/cpuinfo || fail "This archive needs a processor with $flag."
    done
    existing=$prefix
    while [ ! -e "$existing" ]; do existing=$(dirname "$existing"); done
    [ -d "$existing" ] && [ -w "$existing" ] || fail "You cannot write in $existing; use sudo, or --prefix with a folder of your own."
    [ -f "$prefix/versions/$name/bin/mhscore" ] || [ "$(df -m --output=avail "$existing" | tail -n 1)" -ge "$megabytes" ] ||
        fail "$existing needs $megabytes MB free."
    for path in bin/mhscore current previous; do
        [ ! -e "$prefix/$path" ] || is_ours "$path" || fail "$prefix/$path belongs to something else; choose another --prefix."
    done
}

is_ours() {
    case $1:$(readlink "$prefix/$1") in
        bin/mhscore:../current/bin/mhscore | current:versions/* | previous:versions/*) ;;
        *) return 1 ;;
    esac
}

lock() {
    [ -w "$prefix" ] || fail "You cannot write in $prefix; use sudo."
    exec 9<"$prefix"
    flock -n 9 || fail "Another install.sh is working in $prefix."
}

listed_files() {
    cut -c 67- "$1/SHA256SUMS"
}

# Only what SHA256SUMS lists is used: pip takes no wheel without its hash.
stage() {
    listed_files . | grep -v -e '^wheels/' -e '^python.tar$' | xargs -d '\n' cp --parents -t "$1" SHA256SUMS
    chmod -R u+w,a+rX,go-w "$1"
    chmod 755 "$1/install.sh" "$1/bin/mhscore"
    sed -i "s|/opt/mhscore|$prefix|" "$1"/systemd/*
    tar --no-same-owner -xf python.tar -C "$1"
    python=$1/python/bin/python3
    "$python" -I -c "" || fail "The carried Python cannot run in $prefix; is it mounted noexec?"
    TMPDIR=$1 PIP_CONFIG_FILE=/dev/null "$python" -I "wheels/$pip/pip" --isolated install --quiet --no-index --no-deps \
        --require-hashes --find-links wheels --requirement requirements.txt --no-cache-dir --no-compile \
        --no-warn-script-location --root-user-action ignore --disable-pip-version-check ||
        fail "The wheels could not be installed; the version in use has not changed."
    # Users cannot write here, so bytecode and the TensorRT plug-in's links are made now. Some wheels hold templates that
    # do not compile.
    "$python" -I -m compileall -qq -j 0 -x '/tests/' "$1"/python/lib/python3.??/ || true
    case $release in
        *-gpu) ORT_DISABLE_TELEMETRY=1 "$python" -I -c "import onnxruntime_ep_nv_tensorrt_rtx" ;;
    esac
}

doctor() {
    "$1/bin/mhscore" doctor || fail "doctor failed; the version in use has not changed."
    listed_files "$1" | sed -n 's|^\(bundles/.*\)/manifest.json$|\1|p' | while IFS= read -r bundle; do
        "$1/bin/mhscore" doctor --bundle "$1/$bundle" || fail "doctor failed on $bundle; the version in use has not changed."
    done
}

link() {
    ln -sfn "$1" "$prefix/.link"
    mv -T "$prefix/.link" "$prefix/$2"
}

switch_to() {
    before=$(readlink "$prefix/current") || before=
    # In this order, a kill between the two leaves a rollback with nothing wrong to go to.
    [ -z "$before" ] || [ "$before" = "$1" ] || link "$before" previous
    link "$1" current
    mkdir -p "$prefix/bin"
    link ../current/bin/mhscore bin/mhscore
    sync "$prefix" "$prefix/bin"
    echo "$prefix/bin/mhscore is now ${1#versions/}."
}

install() {
    need sha256sum tar sed grep xargs getconf
    check_archive
    release='' glibc='' cpu_flags='' megabytes='' pip=''
    # shellcheck source=/dev/null
    . ./release.env
    # Two builds of one version may differ in their wheels and bundles.
    name=$release-$(sha256sum SHA256SUMS | cut -c 1-8)
    check_machine

    mkdir -p "$prefix/versions"
    lock
    if [ -f "$prefix/versions/$name/bin/mhscore" ]; then
        doctor "$prefix/versions/$name"
    else
        [ ! -e "$prefix/versions/$name" ] || fail "An uninstall left files in $prefix/versions/$name; move that folder away."
        echo "Installing $name."
        trap 'rm -rf "$staging"' EXIT
        trap 'exit 130' INT
        trap 'exit 143' TERM
        rm -rf "$staging"
        mkdir -p "$staging/$name"
        stage "$staging/$name"
        doctor "$staging/$name"
        sync -f "$staging"
        mv -T "$staging/$name" "$prefix/versions/$name"
    fi
    if [ -n "$signers" ] && [ "$signers" != "$prefix/allowed_signers" ]; then
        cat "$signers" >"$prefix/.signers"
        mv -T "$prefix/.signers" "$prefix/allowed_signers"
    fi
    if [ "$action" = no-switch ]; then
        echo "Installed as $prefix/versions/$name/bin/mhscore. To switch to it, run this again without --no-switch."
    else
        switch_to "versions/$name"
    fi
}

rollback() {
    is_ours previous && [ -d "$prefix/previous" ] || fail "$prefix has no earlier version to go back to."
    lock
    doctor "$prefix/previous"
    switch_to "$(readlink "$prefix/previous")"
}

uninstall() {
    [ -d "$prefix/versions" ] || fail "mhscore is not installed in $prefix."
    lock
    for path in bin/mhscore current previous; do
        ! is_ours "$path" || rm "$prefix/$path"
    done
    rm -rf "$staging"
    for folder in "$prefix"/versions/*-[cg]pu-????????; do
        [ -f "$folder/SHA256SUMS" ] || continue
        rm -rf "$folder/bin/mhscore" "$folder/python"
        (cd "$folder" && listed_files . | xargs -d '\n' rm -f -- && rm SHA256SUMS)
        find "$folder" -type d -empty -delete
    done
    for folder in "$prefix/versions" "$prefix/bin" "$prefix"; do
        [ ! -d "$folder" ] || rmdir --ignore-fail-on-non-empty "$folder" 2>/dev/null || true
    done
    echo "mhscore is removed from $prefix. Any file that it did not install is still there."
}

need readlink realpath dirname flock find
here=$(dirname "$(readlink -f "$0")")
prefix=/opt/mhscore signers='' action=install
[ -f "$here/python.tar" ] || [ "${here%/versions/*}" = "$here" ] || prefix=${here%/versions/*}
while [ $# -gt 0 ]; do
    case $1 in
        --prefix=* | --signers=*)
            option=$1
            shift
            set -- "${option%%=*}" "${option#*=}" "$@"
            continue
            ;;
        --prefix | --signers)
            [ -n "${2:-}" ] || fail "$1 needs a value." 2
            path=$(realpath -m -- "$2")
            if [ "$1" = --prefix ]; then prefix=$path; else signers=$path; fi
            shift
            ;;
        --no-switch | --rollback | --uninstall)
            [ "$action" = install ] || fail "Choose one of --no-switch, --rollback and --uninstall." 2
            action=${1#--}
            ;;
        -h | --help) usage && exit ;;
        *) fail "$1 is not an option; see --help." 2 ;;
    esac
    shift
done
# These would need quoting in the systemd units or the library path.
case $prefix in *[\|\&\\%\$\"\':\;]*) fail "The prefix cannot hold any of | & \\ % \$ \" ' : ;" 2 ;; esac
staging=$prefix/.staging
cd "$here"
case $action in
    rollback) rollback ;;
    uninstall) cd / && uninstall ;;
    *) install ;;
esac
