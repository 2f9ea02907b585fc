-- The share of a reference routine's time that a tuned library saves. These are cautious: on large
-- matrices, level 3 gains tenfold or more.
---@param flops_per_call number
---@param is_level3 boolean
---@return number
local function saving(flops_per_call, is_level3)
    if flops_per_call < 1000 then
        return 0
    end
    return is_level3 and flops_per_call >= 1e4 and 0.85 or 0.5
end

---@param profile Profile
---@param routine Routine
---@return number saved_s
---@return number flops of the timed calls
local function estimate(profile, routine)
    local stem = peak.stem(routine.name)
    local is_level3 = stem:find("mmt?$") or stem:find("r2?k$") or stem:find("trsm$")
    local saved, timed, flops = 0, 0, 0
    for _, shape in ipairs(profile.shapes(routine)) do
        local each = shape.flops / math.max(shape.calls, 1)
        -- A call that only copies has no flops; its length tells as much.
        local work = each > 0 and each or shape.sizes.n or 0
        -- Where returns were not probed, work stands in for time.
        local weight = routine.timed_s > 0 and shape.timed_s or work * shape.calls
        saved, timed = saved + weight * saving(work, is_level3 ~= nil), timed + weight
        flops = flops + each * shape.timed_calls
    end
    return timed > 0 and routine.self_s * saved / timed or 0, flops
end

---@type Rule
return {
    title = "Reference BLAS",
    description = "Netlib's reference BLAS defines the interface and is not meant to be fast. A tuned library "
        .. "has the same routines, blocked for the caches and vectorized.",
    order = 70,
    detect = function(profile)
        local lost, routines, total, rate = profile.claim(), {}, 0, ""
        for _, routine in ipairs(profile.routines()) do
            if routine.group == "BLAS" and routine.implementation == "reference" then
                local saved_s, flops = estimate(profile, routine)
                local free = 1 - profile.claimed(routine.name) / math.max(routine.self_s, 1e-9)
                total = total + routine.self_s
                if lost:time(routine.name, saved_s * free) > 0 then
                    routines[#routines + 1] = routine
                end
                if routine == routines[1] and flops > 0 and routine.timed_s > 0 then
                    rate = (" at %.2g GFLOP/s"):format(flops / routine.timed_s / 1e9)
                end
            end
        end
        if #routines == 0 then
            return
        end
        profile.report {
            lost = lost,
            routines = routines,
            evidence = ("%s went to the reference BLAS, %s; %s of that to %s%s."):format(
                peak.time(total), routines[1].library, peak.time(routines[1].self_s), routines[1].name, rate),
            advice = "Use a tuned BLAS: OpenBLAS, BLIS, MKL or the vendor's. If the program loads libblas.so.3, "
                .. "put that library's folder in LD_LIBRARY_PATH, or choose it with update-alternatives; "
                .. "otherwise link with -lopenblas in place of -lblas.",
        }
    end,
}
