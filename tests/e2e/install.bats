#!/usr/bin/env bats
# make install, the package and the archive. An ordinary user builds them outside the checkout, and
# they are installed over copies of /usr, /etc and /var that end with each test.
# shellcheck disable=SC2016

load common
load core
load node
load monitor

BUILDER=65534
UNIT=peak-bpf-monitor.service
GLIBC_2_28=sysroot_linux-64=2.28

# A tree without .git, which borrows the checkout's objects.
setup_file() {
    [ "$(id -u)" = 0 ] || return 0
    PLACE=$(mktemp -d /tmp/peak-install.XXXXXX)
    export PLACE TREE=$PLACE/tree
    mkdir -p "$TREE/build"
    cp -a "$ROOT"/{Makefile,COPYING,README.md,bpf,docs,include,man,src,tools,vmlinux} "$TREE"
    cp -a "$BUILD"/{gen,src} "$TREE/build"
    chown -R $BUILDER "$PLACE"
    as_builder make -s -C "$TREE" deb archive
}

teardown_file() {
    [ -z "${PLACE:-}" ] || rm -rf "$PLACE"
}

as_builder() {
    setpriv --reuid $BUILDER --regid $BUILDER --clear-groups \
        env -i -C "$PLACE" PATH="$PATH" HOME="$PLACE" "$@"
}

# make_machine: starts what `inside` enters, with no peak-bpf. Its /run hides the real systemd.
make_machine() {
    mkdir layers
    start unshare --mount --propagation private sh -ec '
        mount -t tmpfs layers layers
        for top in usr etc var; do
            mkdir layers/$top layers/$top.work
            mount -t overlay $top /$top -o lowerdir=/$top,upperdir=layers/$top,workdir=layers/$top.work
        done
        mount -t tmpfs run /run
        touch mounted
        exec sleep infinity'
    MACHINE=$STARTED
    disown "$MACHINE"
    eventually sh -c "test -e mounted || ! grep -qs '^State:.[RSD]' /proc/$MACHINE/status"
    [ -e mounted ] || skip "cannot mount overlays"
    inside dpkg --no-triggers --purge peak-bpf
    inside rm -rf /etc/peak-bpf /usr/local/{bin,share}/peak-bpf /etc/systemd/system/{,*/}$UNIT
}

inside() {
    nsenter --target "$MACHINE" --mount --wd="$PWD" "$@"
}

install_package() {
    inside dpkg --no-triggers --path-include='*' --install "$TREE"/build/peak-bpf_*.deb
}

# Writes job.py, which waits for the file `go`.
numpy_job() {
    private_libraries "$BLAS" "$LAPACK"
    cat >job.py <<'END'
import os, time, numpy
matrix = numpy.random.default_rng(1).standard_normal((40, 40))
open("ready", "w").close()
while not os.path.exists("go"):
    time.sleep(0.01)
for _ in range(7):
    numpy.linalg.solve(matrix @ matrix, matrix)
END
}

counted_numpy() {
    check '[row("cblas_dgemm", "dgesv_") | [.calls, .complete]] == [[7, true], [7, true]]'
}

# profiles_numpy COMMAND...: which is a peak-bpf.
profiles_numpy() {
    numpy_job
    touch go
    "$@" --exact -t cblas_dgemm,dgesv_ -o profile.peak -- /usr/bin/python3 job.py
    "$@" report --format json profile.peak >profile.json
    counted_numpy
}

listing() {
    find "$1" -printf '%y %m %P\n' | sort
}

# The script `peak-bpf` then runs the archive's program in root/, which has only glibc 2.28.
make_old_root() {
    local sysroot=$PLACE/conda/x86_64-conda-linux-gnu/sysroot
    command -v micromamba >/dev/null || skip "needs micromamba, to fetch glibc 2.28 from conda-forge"
    [ -d "$sysroot" ] || HOME=$PLACE timeout 60 micromamba create -q -y -r "$PLACE/mamba" \
        -p "$PLACE/conda" --override-channels -c conda-forge $GLIBC_2_28 ||
        skip "cannot fetch $GLIBC_2_28 from conda-forge"
    mkdir -p root/{proc,sys,dev,etc,work,elsewhere}
    cp -a "$sysroot/lib64" root
    tar -xzf "$TREE"/build/peak-bpf-*.tar.gz -C root/elsewhere
    gcc --sysroot "$sysroot" -B "$sysroot/usr/lib64" -L "$sysroot/lib64" -D_GNU_SOURCE -O1 -g -pthread \
        -o root/puppet "$ROOT/tests/programs/core/puppet.c" "$BLAS" -ldl
    cp -L "$BLAS" root/lib64
    cat >peak-bpf <<'END'
#!/bin/sh
exec unshare --mount --propagation private sh -ec '
    for folder in proc sys dev; do mount --rbind /$folder root/$folder; done
    mount --bind . root/work
    exec unshare --root root --wd /work /elsewhere/peak-bpf/bin/peak-bpf "$@"' - "$@"
END
    chmod +x peak-bpf
    PEAK=$PWD/peak-bpf
}

@test "make uninstall undoes make install, and leaves what was there" {
    local stage="$PWD/a stage" prefix='/opt/50% off'
    mkdir -p "$stage$prefix"/{bin,share/man}
    touch "$stage$prefix/share/man/other"
    listing "$stage" >before
    (umask 077 && make -s -C "$TREE" install DESTDIR="$stage" PREFIX="$prefix" BUILD=build)
    listing "$stage" >installed
    same '' "$(find "$stage" -mindepth 2 \( ! -path "$stage$prefix*" -o ! -perm -o=r \))"
    same 'ExecStart="/opt/50%% off/bin/peak-bpf" monitor --config "/opt/50%% off/etc/peak-bpf/monitor.conf"' \
        "$(grep ^ExecStart "$stage$prefix/lib/systemd/system/$UNIT")"
    exits 1 grep -rlF "$stage" "$stage"
    "$stage$prefix/bin/peak-bpf" --version | grep -E '^peak-bpf [0-9.]+ \(commit'

    make -s -C "$TREE" install DESTDIR="$stage" PREFIX="$prefix" BUILD=build
    listing "$stage" | diff installed -
    make -s -C "$TREE" uninstall DESTDIR="$stage" PREFIX="$prefix"
    listing "$stage" | diff before -
}

@test "make install and uninstall keep an administrator's settings" {
    local settings=stage/etc/peak-bpf/monitor.conf target
    make -s -C "$TREE" install DESTDIR="$PWD/stage" BUILD=build
    echo 'interval = 3' | tee -a $settings
    cp $settings changed
    for target in install uninstall; do
        make -s -C "$TREE" $target DESTDIR="$PWD/stage" BUILD=build | grep "^Kept $PWD/$settings"
        cmp changed $settings
    done
    same $settings "$(find stage -type f)"
}

@test "make install says why it cannot use a prefix, and writes nothing" {
    run ! as_builder make -s -C "$TREE" install PREFIX=relative
    [[ $output == *"PREFIX is 'relative'; give a path that starts with /"* ]]
    mkdir "$PLACE/roots"
    run ! as_builder make -s -C "$TREE" install PREFIX="$PLACE/roots"
    [[ $output == *"cannot write in $PLACE/roots; use sudo"* ]]
    rmdir "$PLACE/roots"
    [ ! -e "$TREE/relative" ]
}

@test "the package has no lintian errors or warnings" {
    as_builder lintian --fail-on error,warning "$TREE"/build/peak-bpf_*.deb
}

@test "the package installs, profiles NumPy, keeps changed settings, and is purged" {
    make_machine
    install_package
    inside ls /usr/share/{man/man1/peak-bpf{,-monitor}.1.gz,bash-completion/completions/peak-bpf} \
        /usr/share/{zsh/vendor-completions/_peak-bpf,doc/peak-bpf/{copyright,docs/install.md}}
    inside diff -r /usr/share/peak-bpf/rules "$ROOT/src/advice/rules"
    inside diff -r /usr/share/peak-bpf/samples "$ROOT/src/scale/samples"
    inside cmp /usr/share/peak-bpf/monitor/dashboard.json "$SHIPPED/dashboard.json"
    inside grep -x 'ExecStart=/usr/bin/peak-bpf monitor --config /etc/peak-bpf/monitor.conf' /lib/systemd/system/$UNIT
    same disabled "$(inside systemctl --root / is-enabled $UNIT)"
    profiles_numpy inside /usr/bin/peak-bpf

    inside sh -c 'echo "interval = 3" >>/etc/peak-bpf/monitor.conf'
    inside systemctl --root / enable $UNIT
    install_package
    inside grep -x 'interval = 3' /etc/peak-bpf/monitor.conf
    inside dpkg --no-triggers --purge peak-bpf
    same '' "$(inside find /usr/bin /usr/share/peak-bpf /etc/peak-bpf /etc/systemd /var/cache -name '*peak-bpf*' 2>/dev/null)"
}

@test "a clone of a git URL builds, installs and profiles NumPy, and --version follows its commit" {
    [ -e "$ROOT/.git" ] || skip "this tree is no git repository"
    local clone=$PLACE/clone commit make
    # The checkout may be another user's.
    printf '[safe]\ndirectory = *\n' >trusting
    GIT_CONFIG_GLOBAL=$PWD/trusting git clone -q --depth 1 "file://$ROOT" "$clone"
    commit=$(git -C "$clone" rev-parse HEAD)
    chown -R $BUILDER "$clone"
    # The other tests have the optimized build, which takes twice as long.
    make=(make -s -C "$clone" BUILD=build CFLAGS=-O0)
    as_builder "${make[@]}"

    make_machine
    touch built
    inside "${make[@]}" install
    same '' "$(find "$clone" -newer built)"
    same "(commit ${commit::12})" "$(inside /usr/local/bin/peak-bpf --version | grep -o '(.*')"
    profiles_numpy inside /usr/local/bin/peak-bpf
    inside "${make[@]}" uninstall
    inside test ! -e /usr/local/bin/peak-bpf

    echo >>"$clone/README.md"
    as_builder "${make[@]}"
    "$clone/build/peak-bpf" --version | grep -F "(commit ${commit::12}-dirty)"

    # An export inside another repository still names its own commit.
    as_builder sh -ec 'cd clone && git archive --prefix export/ HEAD | tar -xm && mv build export &&
        git -c user.name=test -c user.email=test@peak-bpf.invalid commit -qam later'
    touch built
    find "$clone/export/build" -type f -exec touch -r built {} +
    as_builder make -s -C clone/export CFLAGS=-O0
    "$clone/export/build/peak-bpf" --version | grep -F "(commit ${commit::12})"
}

@test "the archive's program runs by itself, needs only glibc 2.28, and passes nothing on to a command" {
    tar -xzf "$TREE"/build/peak-bpf-*.tar.gz
    mv peak-bpf/bin/peak-bpf alone
    same '' "$(ldd alone | grep -vE 'linux-vdso|ld-linux|lib(c|m|pthread|rt|dl)\.so')"
    same GLIBC_2.28 "$(objdump -p alone | grep -oE 'GLIBC_[0-9.]+' | sort -V | tail -n 1)"
    same ONLY=this "$(env -i ONLY=this ./alone --hook off -- /usr/bin/env 2>report)"
    profiles_numpy ./alone
    grep '^apt-get source glib2.0=' peak-bpf/share/doc/peak-bpf/bundled/SOURCES
    ls peak-bpf/share/doc/peak-bpf/bundled/{libzydis*.copyright,LGPL-2.1}
}

@test "on glibc 2.28 alone, the archive profiles a command with its source lines, and attaches to NumPy" {
    make_old_root
    local hook
    "$PEAK" doctor | grep '^note *glibc *older than 2.35'
    for hook in auto on; do
        profile --exact --hook $hook -- /puppet ddot=3 thread dgemm=5 end join
        calls_are ddot_=3 dgemm_=5
        check 'row("dgemm_").callers[0].source | endswith("puppet.c")'
    done

    numpy_job
    start /usr/bin/python3 job.py
    JOB=$STARTED
    eventually test -e ready
    attach --exact -t cblas_dgemm,dgesv_ -p "$JOB"
    release
    counted_numpy
}

@test "on glibc 2.28 alone, the archive's monitor names users through the node's own NSS module" {
    make_old_root
    make_cgroup
    echo 'passwd: compat' >root/etc/nsswitch.conf
    printf '%s:x:%s::/:/bin/false\n' only-there 4711:4711 web 4712:4712 >root/etc/passwd
    start_in_cgroup "$(slurm_job 8)" chroot --userspec 4711:4711 root /puppet await=/go dgemm=4 await=never
    eventually grep -q libblas "/proc/$STARTED/maps"
    start_monitor --exact -g BLAS --listen 127.0.0.1:0 --serve-as web
    eventually served 1 'peak_library_info\{jobid="8",user="only-there"'
    grep -q libnss_compat "/proc/$MONITOR/maps"
    touch root/go
    eventually served 4 'peak_calls_total\{jobid="8"'
    stop_monitor
}
