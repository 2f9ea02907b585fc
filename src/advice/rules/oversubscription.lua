-- Others' load also makes threads wait, so it takes more of the profile's own than there are processors.
local LEAST_EXCESS = 1.25
local NOTEWORTHY_LOAD = 0.25 -- the share of their time for which other work kept them waiting

---The processes of one host that may use the same processors.
---@class Crowd
---@field first Process
---@field spans number[][] when each was observed
---@field ranks integer[]
---@field ready_s number running or waiting to run
---@field queued_s number
---@field run_s number

---@param list string as "0-3,8"
---@return integer
local function count_processors(list)
    local count = 0
    for first, last in list:gmatch("(%d+)%-?(%d*)") do
        count = count + math.max((tonumber(last) or tonumber(first)) - tonumber(first), 0) + 1
    end
    return math.max(count, 1)
end

---@param spans number[][]
---@return number seconds for which any of them lasted
local function covered(spans)
    local seconds, reached = 0, -math.huge
    table.sort(spans, function(one, other) return one[1] < other[1] end)
    for _, span in ipairs(spans) do
        seconds, reached = seconds + math.max(span[2] - math.max(span[1], reached), 0), math.max(reached, span[2])
    end
    return seconds
end

---@param profile Profile
---@return Crowd[]
local function gather(profile)
    local crowds, by_key = {}, {}
    for process in profile.processes() do
        local usage = process.usage
        if usage and process.count == 1 then
            local key = process.host .. " " .. usage.processors
            local crowd = by_key[key]
                or { first = process, spans = {}, ranks = {}, ready_s = 0, queued_s = 0, run_s = 0 }
            crowds[#crowds + 1], by_key[key] = not by_key[key] and crowd or nil, crowd
            -- Usage covers a whole life, of which only the end may have been observed.
            local seconds, ended_s = math.min(process.wall_s, usage.life_s), process.started_s + process.wall_s
            table.insert(crowd.spans, { ended_s - seconds, ended_s })
            crowd.ready_s = crowd.ready_s + (usage.cpu_s + usage.queued_s) * seconds / usage.life_s
            crowd.queued_s = crowd.queued_s + usage.queued_s * seconds / usage.life_s
            crowd.run_s, crowd.ranks[#crowd.ranks + 1] = crowd.run_s + process.run_s, process.rank
        end
    end
    return crowds
end

---The waits are spread over all that the threads did.
---@param profile Profile
---@param share number of the run
---@return Claim
local function claim_share(profile, share)
    local lost, outside_s = profile.claim(), profile.run_s
    for _, routine in ipairs(profile.routines()) do
        lost:time(routine.name, share * math.max(routine.self_s - profile.claimed(routine.name), 0))
        outside_s = outside_s - routine.self_s
    end
    lost:time(nil, math.min(share * math.max(outside_s, 0), share * profile.run_s - lost:seconds()))
    return lost
end

---@type Rule
return {
    title = "More threads than processors",
    description = "Threads that outnumber their processors take turns, evict each other's data and spin while "
        .. "they wait for one that is not running. The time lost is their wait for a turn; the wall time falls by "
        .. "less where they do not wait for each other.",
    order = 42,
    detect = function(profile)
        local lost_s, worst_s, evidence, advice, ranks = 0, 0, nil, "", {}
        local ready_s, hindered_s = 0, 0
        for _, crowd in ipairs(gather(profile)) do
            local list, processes = crowd.first.usage.processors, #crowd.spans
            local processors, ready = count_processors(list), crowd.ready_s / math.max(covered(crowd.spans), 1e-9)
            local excess = 1 - processors / math.max(ready, processors)
            local share = math.min(excess, crowd.queued_s / math.max(crowd.ready_s, 1e-9))
            ready_s, hindered_s = ready_s + crowd.ready_s, hindered_s + crowd.queued_s - share * crowd.ready_s
            if share > 1 - 1 / LEAST_EXCESS then
                lost_s = lost_s + share * crowd.run_s
                table.move(crowd.ranks, 1, #crowd.ranks, #ranks + 1, ranks)
                if share * crowd.run_s > worst_s then
                    worst_s = share * crowd.run_s
                    evidence = ("On %s, %.1f threads of %s were ready to run on average, but had %s processor%s (%s). "
                        .. "They waited %s for one."):format(crowd.first.host, ready,
                        processes > 1 and peak.count(processes) .. " processes" or crowd.first.comm,
                        peak.count(processors), processors > 1 and "s" or "", list, peak.time(crowd.queued_s))
                    advice = processes > processors
                        and ("Run at most %s of these processes at a time there, with one thread each"):format(
                            peak.count(processors))
                        or ("Set OMP_NUM_THREADS and OPENBLAS_NUM_THREADS (or MKL_NUM_THREADS) to %s or less, and the "
                            .. "latter to 1 if several threads call the library"):format(
                            peak.count(processors // processes))
                end
            end
        end
        if hindered_s > NOTEWORTHY_LOAD * ready_s then
            profile.note(("For about %.0f%% of the time that its threads were ready to run, they waited for a "
                .. "processor, probably behind other work on the host. That stretches all times here, and MPI's most.")
                :format(100 * hindered_s / ready_s))
        end
        if evidence then
            profile.report {
                lost = claim_share(profile, math.min(lost_s / math.max(profile.run_s, 1e-9), 1)),
                ranks = ranks,
                evidence = evidence,
                advice = advice .. "; or allow more processors, with srun -c, mpirun --bind-to or taskset.",
            }
        end
    end,
}
