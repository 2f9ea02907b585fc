# Drives headless Chromium through chromedriver's WebDriver protocol, on a port of the loopback.
# shellcheck shell=bash

# webdriver METHOD PATH [JSON]: prints the reply's value, or fails with its message.
webdriver() {
    curl --silent --show-error --noproxy '*' --max-time 120 -X "$1" ${3:+--data-binary "$3"} "$BROWSER$2" |
        jq -nrc 'input.value | if type == "object" and has("error") then error(.message) else . end'
}

# start_browser FOLDER: for setup_file. Sets BROWSER, and keeps the browser's files in the folder.
start_browser() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync --disable-dev-shm-usage --hide-scrollbars
        "--user-data-dir=$1/chromium")
    local wishes session

    # Chromium's sandbox refuses to start as root.
    ((EUID)) || flags+=(--no-sandbox)
    HOME=$1 chromedriver --port=0 >"$1/driver.log" 2>&1 3>&- &
    export DRIVER=$!
    eventually grep -q 'started successfully on port' "$1/driver.log"
    BROWSER=http://127.0.0.1:$(sed -n 's/.*started successfully on port \([0-9]*\).*/\1/p' "$1/driver.log")
    wishes=$(printf '%s\n' "${flags[@]}" | jq -Rn --arg binary "$(command -v chromium)" '
        {capabilities: {alwaysMatch: {"goog:chromeOptions": {$binary, args: [inputs]},
                                      "goog:loggingPrefs": {browser: "ALL"}}}}')
    session=$(webdriver POST /session "$wishes")
    BROWSER+=/session/$(jq -r .sessionId <<<"$session")
    export BROWSER
}

stop_browser() {
    [[ ${BROWSER:-} != */session/* ]] || webdriver DELETE '' >/dev/null || true
    [ -z "${DRIVER:-}" ] || kill "$DRIVER"
}

# devtools COMMAND JSON
devtools() {
    webdriver POST /goog/cdp/execute "{\"cmd\": \"$1\", \"params\": $2}"
}

# screen WIDTH HEIGHT light|dark
screen() {
    devtools Emulation.setDeviceMetricsOverride \
        "{\"width\": $1, \"height\": $2, \"deviceScaleFactor\": 1, \"mobile\": false}" >/dev/null
    devtools Emulation.setEmulatedMedia \
        "{\"features\": [{\"name\": \"prefers-color-scheme\", \"value\": \"$3\"}]}" >/dev/null
}

# visit FILE: returns once it has loaded.
visit() {
    webdriver POST /url "$(jq -n --arg path "$(realpath "$1")" '{url: "file://\($path)"}')" >/dev/null
}

# evaluate EXPRESSION: prints its value. In it, all(SELECTOR) is an array of elements.
evaluate() {
    webdriver POST /execute/sync "$(jq -n --arg expression "$1" '{args: [], script:
        "const all = (selector) => [...document.querySelectorAll(selector)]; return \($expression)"}')"
}

# click XPATH: as the mouse does, so it fails on what is hidden.
click() {
    local element
    element=$(webdriver POST /element "$(jq -n --arg value "$1" '{using: "xpath", $value}')")
    webdriver POST "/element/$(jq -r '.[]' <<<"$element")/click" '{}' >/dev/null
}

# console: prints the messages since it was last called, as a JSON array.
console() {
    webdriver POST /se/log '{"type": "browser"}'
}

# print_page FILE: on A4 paper, with the margins that the page asks for.
print_page() {
    devtools Page.printToPDF '{"paperWidth": 8.27, "paperHeight": 11.69}' | jq -r .data | base64 -d >"$1"
}
