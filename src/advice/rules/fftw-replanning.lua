-- Plans of one size that a thread may need: both directions, in place and out of place.
local PLANS_OF_A_SIZE = 4

---@param profile Profile
---@param routine Routine
---@return number repeats the plans beyond those that can be needed
---@return Shape? commonest
local function count_repeats(profile, routine)
    local repeats, commonest = 0, nil
    for _, shape in ipairs(profile.shapes(routine)) do
        local needed = 1.0 * PLANS_OF_A_SIZE * (routine.threads or 1)
        for _, size in pairs(shape.sizes) do
            needed = needed * (shape.kind == "bucketed" and math.max(size, 1) or 1)
        end
        if next(shape.sizes) and shape.calls > 2 * needed then
            repeats = repeats + shape.calls - needed
            commonest = commonest and commonest.calls >= shape.calls and commonest or shape
        end
    end
    return repeats, commonest
end

---The first plan of a size can take far longer than the rest, which FFTW makes from its wisdom. So
---the repeats are taken to be the quickest calls, and those that were not timed.
---@param profile Profile
---@param routine Routine
---@param repeats number
---@return number
local function time_of(profile, routine, repeats)
    local share = repeats / math.max(routine.calls, repeats)
    local left, quickest_s, all_s = share * routine.timed_calls, 0, 0
    for _, duration in ipairs(profile.durations(routine)) do
        local calls = math.min(duration.calls, left)
        left, quickest_s = left - calls, quickest_s + calls * duration.each_s
        all_s = all_s + duration.calls * duration.each_s
    end
    return routine.timed_s * quickest_s / math.max(all_s, 1e-9) + share * (routine.total_s - routine.timed_s)
end

---@type Rule
return {
    title = "FFTW plans made again and again",
    description = "Making an FFTW plan often takes longer than the transform, even with FFTW_ESTIMATE or with "
        .. "wisdom. A plan is meant to be made once and executed many times.",
    order = 45,
    detect = function(profile)
        local lost, planners, destroyers, repeats, plans, first = profile.claim(), {}, {}, 0, 0, nil
        for _, routine in ipairs(profile.routines()) do
            if routine.group == "FFTW" and routine.name:find("destroy_plan") then
                destroyers[#destroyers + 1] = routine
            elseif routine.group == "FFTW" and routine.name:find("_plan_") then
                local more, commonest = count_repeats(profile, routine)
                plans = plans + routine.calls
                if commonest then
                    peak.charge(profile, lost, routine, time_of(profile, routine, more))
                    repeats, planners[#planners + 1] = repeats + more, routine
                    first = first or commonest
                end
            end
        end
        if not first then
            return
        end
        for _, routine in ipairs(destroyers) do
            peak.charge(profile, lost, routine, routine.total_s * repeats / math.max(plans, repeats))
        end
        profile.report {
            lost = lost,
            routines = planners,
            sites = peak.busiest_sites(profile, planners[1]),
            evidence = ("%s took %s. It planned the same transform, %s, in %s."):format(planners[1].name,
                peak.time(planners[1].total_s, planners[1].exact), first.text, peak.calls(planners[1], first.calls)),
            advice = "Make each plan once, before the loop, and destroy it after. To use a plan on other arrays "
                .. "of the same size and alignment, call fftw_execute_dft or its real forms.",
        }
    end,
}
