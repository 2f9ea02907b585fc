local MANY, MANY_BEFORE_SHED = 1000, 50
local CALL_IN_FLOPS = 500 -- about what a call costs apart from its arithmetic

---The share of a call's time that batching or inlining saves. It goes by sizes, since the time of
---so short a call is within a probe's error.
---@param shape Shape
---@return number
local function saving(shape)
    local flops, largest = shape.flops / math.max(shape.calls, 1), 0
    for _, size in pairs(shape.sizes) do
        largest = math.max(largest, shape.kind == "bucketed" and 2 * size - 1 or size)
    end
    if not next(shape.sizes) or largest > 64 or (shape.sizes.batch or 1) > 1 then
        return 0
    end
    return flops <= 1100 and 0.8 or flops <= 10000 and largest <= 32 and 0.4 or 0
end

---@param profile Profile
---@param routine Routine
---@return number calls
---@return number saved_s
---@return Shape? commonest
local function survey(profile, routine)
    local calls, saved_s, saved_work, work, commonest = 0, 0, 0, 0, nil
    for _, shape in ipairs(profile.shapes(routine)) do
        local share, weight = saving(shape), shape.flops + CALL_IN_FLOPS * shape.calls
        work, saved_work, saved_s = work + weight, saved_work + share * weight, saved_s + share * shape.total_s
        if share > 0 then
            calls = calls + shape.calls
            commonest = commonest and commonest.calls >= shape.calls and commonest or shape
        end
    end
    -- Probes slow short calls most, so the timed calls overstate the part that these have in the rest.
    if not routine.exact and work > 0 then
        saved_s = math.min(saved_s, routine.total_s * saved_work / work)
    end
    -- The program cannot change the calls that a library makes, which may all be among the tiny ones.
    local own = math.max(calls - (routine.calls - routine.own_calls), 0)
    return own, saved_s * own / math.max(calls, 1), commonest
end

---@param routine Routine
---@param site Site?
---@return string
local function remedy(routine, site)
    local stem = peak.stem(routine.name)
    if site and site.where:find("cpython", 1, true) then
        return "Stack the operands into larger arrays, and replace the Python loop by one call on those, such as "
            .. "numpy.matmul or numpy.einsum. That also saves the interpreter's time, which is not counted here."
    elseif site and site.where:find("liboctave", 1, true) then
        return "Replace the loop by one operation on whole matrices. That also saves the interpreter's time, "
            .. "which is not counted here."
    elseif routine.group == "FFTW" then
        return "Plan the transforms together with fftw_plan_many_dft or its real forms, and execute them at once."
    elseif stem:find("gemm$") then
        return ("Make one call for many matrices, with cblas_%s_batch or LIBXSMM, or write the product as plain "
            .. "loops of fixed size, which the compiler can inline."):format(stem)
    elseif routine.group == "LAPACK" then
        return "Write out so small a problem in code of fixed size, or solve many at once with a batched routine."
    end
    return "Write the operation as a plain loop, which the compiler can inline, or gather the vectors into a "
        .. "matrix and make one call for all of them."
end

---@type Rule
return {
    title = "Many tiny calls",
    description = "On a few numbers, a library routine spends more time in checking its arguments and choosing "
        .. "a kernel than in arithmetic.",
    order = 50,
    detect = function(profile)
        for _, routine in ipairs(profile.routines()) do
            local is_local = routine.group == "BLAS" or routine.group == "LAPACK"
                or routine.group == "FFTW" and routine.name:find("execute")
            local calls, saved_s, commonest = survey(profile, routine)
            if is_local and commonest and calls >= (routine.complete and MANY or MANY_BEFORE_SHED) then
                local lost, sites = profile.claim(), peak.busiest_sites(profile, routine)
                peak.charge(profile, lost, routine, saved_s)
                profile.report {
                    lost = lost,
                    routines = { routine },
                    sites = sites,
                    evidence = ("The program made %s of %s on tiny operands, most often with %s. All its calls "
                        .. "took %s."):format(peak.calls(routine, calls), routine.name, commonest.text,
                        peak.time(routine.total_s, routine.exact)),
                    advice = remedy(routine, sites[1]),
                }
            end
        end
    end,
}
