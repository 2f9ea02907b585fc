---The share of a call's time that a tuned library saves. This is cautious: on large matrices, level 3
---gains tenfold or more.
---@param stem string
---@param shape Shape
---@return number
local function saving(stem, shape)
    local is_level3 = stem:find("mmt?$") or stem:find("r2?k$") or stem:find("trsm$")
    -- A call that only copies has no flops.
    local work = math.max(shape.flops / math.max(shape.calls, 1), shape.sizes.n or 0)
    if shape.kind ~= "unknown" and work < 1000 then
        return 0
    end
    return is_level3 and work >= 1e4 and 0.85 or 0.5
end

---@type Rule
return {
    title = "Reference BLAS",
    description = "Netlib's reference BLAS defines the interface and is not meant to be fast. A tuned library "
        .. "has the same routines, blocked for the caches and vectorized.",
    order = 60,
    detect = function(profile)
        local lost, routines, total_s, exact = profile.claim(), {}, 0, true
        for _, routine in ipairs(profile.routines()) do
            if routine.group == "BLAS" and routine.implementation == "reference" then
                local saved_s, stem = 0, peak.stem(routine.name)
                for _, shape in ipairs(profile.shapes(routine)) do
                    saved_s = saved_s + shape.total_s * saving(stem, shape)
                end
                total_s, exact = total_s + routine.self_s, exact and routine.exact
                if peak.charge(profile, lost, routine, saved_s) > 0 then
                    routines[#routines + 1] = routine
                end
            end
        end
        local first = routines[1]
        if not first then
            return
        end
        profile.report {
            lost = lost,
            routines = routines,
            evidence = ("The reference BLAS, %s, took %s. Of that, %s took %s in %s."):format(first.library,
                peak.time(total_s, exact), first.name, peak.time(first.self_s, first.exact), peak.calls(first)),
            advice = "Use a tuned BLAS: OpenBLAS, BLIS, MKL or the vendor's. If the program loads libblas.so.3, "
                .. "put the tuned one's directory in LD_LIBRARY_PATH, or choose it with update-alternatives; "
                .. "otherwise link with -lopenblas in place of -lblas.",
        }
    end,
}
