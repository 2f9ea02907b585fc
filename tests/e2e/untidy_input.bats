#!/usr/bin/env bats
# Settings as people type them, through the real command.

load common
load hazards

@test "untidy target files give the clean list" {
    printf 'ddot_\r\ndgemm_\r\n' >crlf.txt
    printf '\xef\xbb\xbfddot_\ndgemm_' >mark.txt
    printf '# mine\n\n  ddot_ \t# hot\n\n\tdgemm_,\n' >spaces.txt
    printf 'ddot_, dgemm_,,ddot_' >commas.txt
    iconv -t UTF-16 crlf.txt >utf16.txt
    { printf '\xfe\xff' && iconv -t UTF-16BE crlf.txt; } >utf16be.txt
    for file in *.txt; do
        echo "$file"
        [ "$(PEAK_TARGET_CONFIG_ENV=$file "$PEAK" list | sort | xargs)" = 'ddot_ dgemm_' ]
    done
    private_libraries "$BLAS"
    PEAK_TARGET_CONFIG_ENV=utf16.txt unharmed --exact -- "$JOB" dot=10 gemm=1
    counted ddot_ 10
    counted dgemm_ 1
}

@test "untidy lists give the clean list" {
    for list in 'ddot_,,dgemm_' 'ddot_, dgemm_' ' ddot_ ,dgemm_,' $'ddot_,dgemm_\r'; do
        [ "$(PEAK_TARGET=$list "$PEAK" list | sort | xargs)" = 'ddot_ dgemm_' ]
    done
    "$PEAK" list -g BLAS,LAPACK >clean
    grep -qx dgesv_ clean
    PEAK_TARGET_CONFIG='blas, Lapack' "$PEAK" list | cmp - clean
}

@test "PEAK_COST as a decimal, with an exponent or with a unit" {
    private_libraries "$BLAS"
    for pair in 0.5=0.5 1e-2=0.01 10s=10; do
        PEAK_COST=${pair%=*} unharmed -- "$JOB" dot=10
        check ".runs[0].cost_limit_s == ${pair#*=}"
        counted ddot_ 10
    done
}

@test "an ambiguous PEAK_COST gets one line with the cause, and the command does not start" {
    for pair in 1,5=comma -1=negative 'abc=not a number' '5 parsecs=unit'; do
        PEAK_COST=${pair%=*} run "$PEAK" -- touch ran
        [[ $status == 2 || $status == 125 ]]
        [ "${#lines[@]}" = 1 ]
        [[ $output == *PEAK_COST*"${pair%=*}"*"${pair#*=}"* ]]
        [ ! -e ran ]
    done
}

@test "a target file that is binary, endless or a folder is refused by name" {
    mkdir folder
    for file in "$JOB" /dev/zero folder; do
        run ! timeout 20 "$PEAK" -f "$file" -- touch ran
        [ "${#lines[@]}" = 1 ]
        [[ $output == *"$file"* ]]
        [ ! -e ran ]
    done
}
