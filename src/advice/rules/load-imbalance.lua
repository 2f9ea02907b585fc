local LEAST_IMBALANCE = 0.1 -- how far the mean is below the most, as a share of the most
local JITTER_S = 0.01 -- the scheduler alone can set them this far apart
local LEAST_UNEXPLAINED = 0.25 -- less than this share, beyond the waits that a trace measured, is noise

---Ranks or threads that should share the work evenly.
---@class Team
---@field ids integer[]
---@field busy number[] seconds
---@field slowest integer? a place in those
---@field telling boolean whether the slowest one's figure says how much work it had
---@field error_s number the largest of any member's figure

---@param team Team?
---@param id integer
---@param busy_s number
---@param telling boolean
---@return Team
local function join(team, id, busy_s, telling)
    team = team or { ids = {}, busy = {}, telling = false, error_s = 0 }
    team.ids[#team.ids + 1], team.busy[#team.busy + 1] = id, busy_s
    if not team.slowest or busy_s > team.busy[team.slowest] then
        team.slowest, team.telling = #team.ids, telling
    end
    return team
end

---@param team Team
---@param noun string
---@param place string where the busy time was spent
---@return number idle_s 0 if the team is in balance
---@return string evidence
---@return integer[] idlers
local function weigh(team, noun, place)
    local most_s, least_s, idle_s, idlers = team.busy[team.slowest], math.huge, 0, {}
    for i, busy_s in ipairs(team.busy) do
        idle_s, least_s = idle_s + most_s - busy_s, math.min(least_s, busy_s)
        idlers[#idlers + 1] = busy_s < (1 - LEAST_IMBALANCE) * most_s and team.ids[i] or nil
    end
    if not team.telling or idle_s / #team.ids <= math.max(LEAST_IMBALANCE * most_s, team.error_s, JITTER_S) then
        return 0, "", {}
    end
    return idle_s, ("%s %d spent %s %s, while the mean of all %s was %s and the least %s."):format(noun,
        team.ids[team.slowest], peak.time(most_s, false), place, peak.count(#team.ids),
        peak.time(most_s - idle_s / #team.ids, false), peak.time(least_s, false)), idlers
end

---The others wait in MPI, so their loss is part of the time there, and a trace may have measured it.
---@param profile Profile
---@param launches Team[]
local function report_launches(profile, launches)
    local waits, measured_s = {}, 0
    for _, routine in ipairs(profile.routines()) do
        if routine.group == "MPI" and not routine.name:find("^MPI_Init") then
            waits[#waits + 1], measured_s = routine, measured_s + profile.claimed(routine.name)
        end
    end
    for _, team in ipairs(launches) do
        local idle_s, evidence, idlers = weigh(team, "Rank", "outside MPI")
        local explained_s, lost, routines = math.min(measured_s, idle_s), profile.claim(), {}
        measured_s = measured_s - explained_s
        for _, routine in ipairs(idle_s - explained_s > LEAST_UNEXPLAINED * idle_s and waits or {}) do
            if lost:time(routine.name, idle_s - explained_s - lost:seconds()) > idle_s / 10 then
                routines[#routines + 1] = routine
            end
        end
        if lost:seconds() > 0 then
            profile.report {
                lost = lost, routines = routines, ranks = idlers, evidence = evidence,
                advice = ("Move work from rank %d to the ranks that wait: split the data by cost and not by count, "
                    .. "or share out what one rank does alone, such as input and output. If the work is even, "
                    .. "look for a slow or shared processor."):format(team.ids[team.slowest]),
            }
        end
    end
end

---@param profile Profile
---@param idle_s number
---@param evidence string
---@param ranks integer[]
---@param advice string
local function report_library_time(profile, idle_s, evidence, ranks, advice)
    if idle_s > 0 then
        profile.report {
            lost = idle_s, ranks = ranks, routines = { profile.routines()[1] }, evidence = evidence,
            advice = "Unless the others have other work meanwhile, " .. advice,
        }
    end
end

---Time in the libraries stands for work only where it is most of the time.
---@param profile Profile
---@param process Process
---@return Team?
local function threads_of(profile, process)
    local team
    for _, thread in ipairs(profile.threads(process)) do
        team = join(team, thread.tid, thread.inside_s,
            thread.inside_s > thread.run_s / 2 and thread.run_s > process.wall_s / 3)
    end
    return team
end

---@type Rule
return {
    title = "Load imbalance",
    description = "A parallel program is as slow as its busiest rank or thread. The others wait for it.",
    order = 40,
    detect = function(profile)
        local launches, labelled, places = {}, {}, {}
        local threads_s, worst_s, worst, ranks = 0, 0, "", {}
        for process in profile.processes() do
            local mpi, rank = process.mpi, process.rank
            if mpi and rank and process.count == 1 and not mpi.partial then
                local key = mpi.launch
                places[key] = places[key] or #launches + 1
                local team = join(launches[places[key]], rank, math.max(mpi.wall_s - mpi.inside_s, 0), true)
                launches[places[key]], team.error_s = team, math.max(team.error_s, mpi.error_s)
            end
            local team = not mpi and (rank or process.threads > 1) and threads_of(profile, process)
            if team and rank then
                -- A rank that comes again belongs to another launch.
                local key = ("%s %s"):format(process.job, process.comm)
                places[key] = places[key] or { seen = {} }
                local seen = places[key].seen
                seen[rank] = (seen[rank] or 0) + 1
                local place = places[key][seen[rank]] or #labelled + 1
                places[key][seen[rank]] = place
                labelled[place] = join(labelled[place], rank, team.busy[team.slowest], team.telling)
            end
            if team and #team.ids > 1 then
                local idle_s, evidence = weigh(team, "Thread", "in the libraries")
                threads_s, ranks[#ranks + 1] = threads_s + idle_s, idle_s > 0 and rank or nil
                if idle_s > worst_s then
                    worst_s, worst = idle_s, evidence
                end
            end
        end
        report_launches(profile, launches)
        for _, team in ipairs(labelled) do
            local idle_s, evidence, idlers = weigh(team, "Rank", "in the libraries")
            report_library_time(profile, idle_s, evidence, idlers,
                "split the data more evenly among the ranks. Profile with -g MPI too, to see where they wait.")
        end
        report_library_time(profile, threads_s, worst, ranks,
            "deal the calls out more evenly among the threads, as with OpenMP's schedule(dynamic).")
    end,
}
