local SOLVERS = {
    getri = "getrs", potri = "potrs", pptri = "pptrs", sytri = "sytrs", sytri2 = "sytrs", sptri = "sptrs",
    hetri = "hetrs", hetri2 = "hetrs", hptri = "hptrs", trtri = "trtrs", tptri = "tptrs",
}
local SAVING = 0.9 -- the solves take a little

---Whoever writes a script does not call LAPACK by name.
---@param profile Profile
---@param routine Routine
---@param solver string
---@return string
local function in_users_terms(profile, routine, solver)
    local site = profile.sites(routine)[1]
    local where = site and site.where or ""
    return where:find("liboctave", 1, true) and "A \\ b in place of inv(A) * b"
        or where:find("cpython", 1, true) and "scipy.linalg.solve, or lu_factor and lu_solve"
        or solver
end

---@param profile Profile
---@param routine Routine
---@param solver string
local function report(profile, routine, solver)
    local lost, seconds = profile.claim(), routine.total_s
    -- Callers tell better than counts which part of the time is the program's own.
    if routine.own_calls < routine.calls then
        seconds = 0
        for _, site in ipairs(profile.sites(routine)) do
            seconds = seconds + (site.own and site.total_s or 0)
        end
    end
    peak.charge(profile, lost, routine, SAVING * seconds)

    local shape = profile.shapes(routine)[1]
    profile.report {
        lost = lost,
        routines = { routine },
        evidence = ("The program spent %s in %s of %s, which forms an inverse%s."):format(
            peak.time(seconds, routine.exact), peak.calls(routine, routine.own_calls), routine.name,
            shape and next(shape.sizes) and ", above all with " .. shape.text or ""),
        advice = ("If the inverse is only multiplied by vectors or matrices, leave it out and solve with %s. "
            .. "Keep it if its elements are what you need."):format(in_users_terms(profile, routine, solver)),
    }
end

---@type Rule
return {
    title = "Explicit inverse",
    description = "Forming an inverse costs twice as much as the factorization that it starts from. Solving "
        .. "with the factors costs no more than multiplying by the inverse, and is more accurate.",
    order = 45,
    detect = function(profile)
        for _, routine in ipairs(profile.routines()) do
            local prefix, operation = peak.stem(routine.name):match("^(p?[sdcz])(%w+)$")
            if SOLVERS[operation] and routine.own_calls > 0 then
                report(profile, routine, prefix .. SOLVERS[operation])
            end
        end
    end,
}
