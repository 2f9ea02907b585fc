-- The helpers that every rule has as the global `peak`. Their types are in types.lua.
local peak = {}

---Three digits and a unit, as in reports.
---@param seconds number
---@return string
function peak.time(seconds)
    local value, units, unit = seconds * 1e9, { "ns", "us", "ms", "s" }, 1
    while unit < #units and value >= 999.5 do
        value, unit = value / 1000, unit + 1
    end
    local format = (unit == 1 or value >= 99.95) and "%.0f %s" or value >= 9.995 and "%.1f %s" or "%.2f %s"
    return format:format(value, units[unit])
end

---With commas between thousands.
---@param number number
---@return string
function peak.count(number)
    local grouped = ("%.0f"):format(number):reverse():gsub("(%d%d%d)", "%1,")
    return (grouped:reverse():gsub("^(-?),", "%1"))
end

---"1,200 calls", with "at least" if some went uncounted.
---@param routine Routine
---@param calls? number some of its calls; all by default
---@return string
function peak.calls(routine, calls)
    calls = calls or routine.calls
    return (routine.complete and "" or "at least ") .. peak.count(calls) .. (calls == 1 and " call" or " calls")
end

---"a, b and c", with no more than `most` of them named.
---@param words string[]
---@param most? integer 4 by default
---@return string
function peak.list(words, most)
    most = most or 4
    if #words > most then
        return table.concat(words, ", ", 1, most) .. " and " .. peak.count(#words - most) .. " more"
    end
    return #words > 1 and table.concat(words, ", ", 1, #words - 1) .. " and " .. words[#words] or words[1] or ""
end

---The name without the marks of its interface: "dgemm" for dgemm_, cblas_dgemm and dgemm_64_.
---@param name string
---@return string
function peak.stem(name)
    name = name:lower():gsub("^scipy_", ""):gsub("^cblas_", ""):gsub("^lapacke_", "")
    return (name:gsub("_+$", ""):gsub("_?64$", ""):gsub("_work$", ""):gsub("_sub$", ""))
end

---The part, from 0 to 1, of a routine's time that is in the program's own calls and not a library's.
---@param profile Profile
---@param routine Routine
---@return number
function peak.own_share(profile, routine)
    local own, all = 0, 0
    for _, site in ipairs(profile.sites(routine)) do
        own, all = own + (site.own and site.total_s or 0), all + site.total_s
    end
    if routine.own_calls == routine.calls then
        return 1
    end
    return routine.own_calls == 0 and 0 or all > 0 and own / all or routine.own_calls / routine.calls
end

return peak
