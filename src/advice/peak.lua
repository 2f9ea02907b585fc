-- The helpers that every rule has as the global `peak`. The types that they name are in types.lua.
---@class Peak
local peak = {}

---Three digits and a unit, as in reports.
---@param seconds number
---@param exact? boolean false marks it with ~
---@return string
function peak.time(seconds, exact)
    local value, units, unit = seconds * 1e9, { "ns", "us", "ms", "s" }, 1
    while unit < #units and value >= 999.5 do
        value, unit = value / 1000, unit + 1
    end
    local format = (unit == 1 or value >= 99.95) and "%.0f %s" or value >= 9.995 and "%.1f %s" or "%.2f %s"
    return (exact == false and "~" or "") .. format:format(value, units[unit])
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

---The name without the marks of its interface: "dgemm" for dgemm_, cblas_dgemm and dgemm_64_.
---@param name string
---@return string
function peak.stem(name)
    name = name:lower():gsub("^scipy_", ""):gsub("^cblas_", ""):gsub("^lapacke_", "")
    return (name:gsub("_+$", ""):gsub("_?64$", ""):gsub("_work$", ""):gsub("_sub$", ""))
end

---The program's own sites that call the routine most often. Its longest calls may come from others.
---@param profile Profile
---@param routine Routine
---@return Site[]
function peak.busiest_sites(profile, routine)
    local sites = {}
    for _, site in ipairs(profile.sites(routine)) do
        sites[#sites + 1] = site.own and site or nil
    end
    table.sort(sites, function(one, other) return one.calls > other.calls end)
    while sites[1] and (#sites > 5 or sites[#sites].calls < sites[1].calls / 10) do
        sites[#sites] = nil
    end
    return sites
end

---Claims `seconds` of a routine's total time: its share of the self time, and of the callees' time.
---What other findings have claimed of either is left out in proportion.
---@param profile Profile
---@param claim Claim
---@param routine Routine
---@param seconds number
---@return number granted
function peak.charge(profile, claim, routine, seconds)
    local open = {}
    ---@param part Routine
    ---@param part_s number
    ---@return number
    local function charge(part, part_s)
        if open[part.id] or part.total_s <= 0 or part_s <= seconds / 1000 then
            return 0
        end
        local share, callees = math.min(part_s / part.total_s, 1), profile.callees(part)
        local granted = claim:time(part.name, share * math.max(part.self_s - profile.claimed(part.name), 0))
        local below_s = 0
        for _, callee in ipairs(callees) do
            below_s = below_s + callee.total_s
        end
        -- Sampled callees can add up to more than there is.
        share = share * math.min(math.max(part.total_s - part.self_s, 0) / math.max(below_s, 1e-9), 1)
        open[part.id] = true
        for _, callee in ipairs(callees) do
            granted = granted + charge(callee.routine, share * callee.total_s)
        end
        open[part.id] = nil
        return granted
    end
    return charge(routine, seconds)
end

---"rank 2", "ranks 0, 3 and 1", or the first four and how many more.
---@param ranks integer[]
---@return string
local function name_ranks(ranks)
    if #ranks == 1 then
        return "rank " .. ranks[1]
    end
    local last = #ranks <= 5 and tostring(ranks[#ranks]) or peak.count(#ranks - 4) .. " more"
    return "ranks " .. table.concat(ranks, ", ", 1, math.min(#ranks - 1, 4)) .. " and " .. last
end

---Claims a wait and reports it. The evidence says who waited for whom, and goes on with `detail`.
---@param profile Profile
---@param wait Wait
---@param detail string
---@param advice string
function peak.report_wait(profile, wait, detail, advice)
    local lost = profile.claim()
    local calls = wait.calls == 1 and "1 call"
        or ("%s calls, up to %s each"):format(peak.count(wait.calls), peak.time(wait.longest_s))
    local sites = { wait.site }
    if wait.cause.where ~= wait.site.where or wait.cause.routine ~= wait.site.routine then
        sites[2] = wait.cause
    end
    sites[#sites + 1] = wait.third
    if wait.site.where:find("scalapack") or wait.site.where:find("blacs") then
        advice = "ScaLAPACK makes these calls, so the wait follows from how the matrix is laid out. Try another "
            .. "block size, a process grid closer to square, or fewer ranks for a matrix of this size."
    elseif wait.site.where:find("^libfftw3") then
        advice = "FFTW makes these calls. Choose a first dimension that divides evenly among the ranks, and "
            .. "even out the work before the transform."
    end
    lost:wait(wait.id, wait.site.routine, wait.total_s)
    profile.report {
        lost = lost,
        ranks = wait.ranks,
        sites = sites,
        evidence = ("%s waited %s%s in %s (%s) for %s to call %s%s."):format(
            name_ranks(wait.ranks):gsub("^r", "R"), wait.partial and "at least " or "", peak.time(wait.total_s),
            wait.site.routine, calls, name_ranks(wait.causes), wait.cause.routine, detail),
        advice = advice,
    }
end

return peak
