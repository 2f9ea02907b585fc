local LEVEL3 = {
    gemv = "gemm", ger = "gemm", geru = "gemm", gerc = "gemm", symv = "symm", hemv = "hemm",
    trsv = "trsm", trmv = "trmm", syr = "syrk", her = "herk", syr2 = "syr2k", her2 = "her2k",
}
local LEAST_REPEATS, LEAST_SIZE = 32, 32 -- in each thread; of both sides of the matrix
local SAVING = 0.7

---An iterative method takes a dot product or a norm at each step, and its steps cannot be joined.
---@param routines Routine[]
---@return number
local function count_reductions(routines)
    local calls = 0
    for _, routine in ipairs(routines) do
        local stem = peak.stem(routine.name)
        if stem:find("dot[uc]?$") or stem:find("nrm2$") or stem:find("amax$") then
            calls = calls + routine.own_calls
        end
    end
    return calls
end

---@param profile Profile
---@param routine Routine
---@return number calls
---@return number seconds
---@return Shape? longest
local function repeated(profile, routine)
    local calls, seconds, longest = 0, 0, nil
    for _, shape in ipairs(profile.shapes(routine)) do
        local n = shape.sizes.n or 0
        if shape.kind == "exact" and math.min(n, shape.sizes.m or n) >= LEAST_SIZE
            and shape.calls >= LEAST_REPEATS * (routine.threads or 1) then
            calls, seconds, longest = calls + shape.calls, seconds + shape.total_s, longest or shape
        end
    end
    -- Any of them may be a library's.
    local own = math.max(calls - (routine.calls - routine.own_calls), 0)
    return own, seconds * own / math.max(calls, 1), longest
end

---@type Rule
return {
    title = "Level-2 calls in a loop",
    description = "A matrix-vector routine reads the whole matrix for each vector, so memory limits its speed. "
        .. "A matrix-matrix routine reads it once for many vectors, and runs several times as fast.",
    order = 55,
    detect = function(profile)
        local routines = profile.routines()
        local reductions = count_reductions(routines)
        for _, routine in ipairs(routines) do
            local prefix, operation = peak.stem(routine.name):match("^(p?[sdcz])(%w+)$")
            if LEVEL3[operation] and routine.own_calls > 2 * reductions then
                local calls, seconds, longest = repeated(profile, routine)
                if longest and calls >= LEAST_REPEATS then
                    local lost = profile.claim()
                    peak.charge(profile, lost, routine, SAVING * seconds)
                    profile.report {
                        lost = lost,
                        routines = { routine },
                        sites = peak.busiest_sites(profile, routine),
                        evidence = ("The program made %s of %s with sizes that recur, above all %s. They took %s.")
                            :format(peak.calls(routine, calls), routine.name, longest.text,
                                peak.time(seconds, routine.exact)),
                        advice = ("If these calls share a matrix, and none needs the result of the one before, make "
                            .. "their vectors the columns of a matrix and call %s%s once."):format(
                            prefix, LEVEL3[operation]),
                    }
                end
            end
        end
    end,
}
