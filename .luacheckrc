-- What a rule may use: see docs/rules.md.
std = "lua54"
read_globals = { "peak" }
not_globals = {
    "collectgarbage", "coroutine", "debug", "dofile", "io", "load", "loadfile", "os", "package",
    "print", "require", "warn",
}
files["src/advice/types.lua"] = { globals = { "peak" } }
