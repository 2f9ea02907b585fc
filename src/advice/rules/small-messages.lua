local SMALL_BYTES = 1024
local MANY, MANY_BEFORE_SHED = 1000, 100 -- for each thread
-- What a call takes beyond this is a wait for another rank, which fewer messages would not end.
local LATENCY_S = 10e-6
-- A call that only queues its message returns sooner, and a later one waits for the queue.
local LEAST_LATENCY_S = 1e-6
local SAVING = 0.9

local KINDS = {
    {
        noun = "messages",
        counts = { "^MPI_I?[bsr]?send$", "^MPI_[BSR]?send$", "^MPI_Send$", "^MPI_Sendrecv" },
        serves = { "^MPI_Recv$", "^MPI_Irecv$", "^MPI_Wait", "^MPI_Probe$" },
        advice = "Pack what goes to one rank into one buffer, or describe it with a derived datatype, and send it "
            .. "as one message.",
    },
    {
        noun = "collective calls",
        counts = { "^MPI_Allreduce$", "^MPI_Reduce$", "^MPI_Bcast$", "^MPI_Allgather$", "^MPI_Gather$" },
        serves = {},
        advice = "Where several values are ready at once, put them in an array and make one call. Make a test "
            .. "for convergence only every few steps.",
    },
}

---@param name string
---@param patterns string[]
---@return boolean
local function fits(name, patterns)
    for _, pattern in ipairs(patterns) do
        if name:find(pattern) then
            return true
        end
    end
    return false
end

---@param profile Profile
---@param routine Routine
---@return number seconds of its time, those that are not waits
local function latency(profile, routine)
    local short_s, all_s = 0, 0
    for _, duration in ipairs(profile.durations(routine)) do
        short_s = short_s + duration.calls * math.min(math.max(duration.each_s, LEAST_LATENCY_S), LATENCY_S)
        all_s = all_s + duration.calls * duration.each_s
    end
    local seconds = all_s > 0 and routine.self_s * math.min(short_s / all_s, 1) or routine.self_s
    return routine.complete and math.min(seconds, routine.calls * LATENCY_S) or seconds
end

---@param profile Profile
---@param kind {noun: string, counts: string[], serves: string[], advice: string}
local function examine(profile, kind)
    local small, calls, all, commonest = {}, 0, 0, nil
    for _, size in ipairs(profile.messages()) do
        if fits(size.routine, kind.counts) then
            all = all + size.calls
            if size.bytes <= SMALL_BYTES then
                small[size.routine], calls = (small[size.routine] or 0) + size.calls, calls + size.calls
                commonest = commonest and commonest.calls >= size.calls and commonest or size
            end
        end
    end
    local lost, senders, complete, threads, own = profile.claim(), {}, true, 1, false
    for _, routine in ipairs(profile.routines()) do
        local sent = small[routine.name]
        local share = sent and sent / math.max(routine.calls, sent)
            or fits(routine.name, kind.serves) and calls / math.max(all, 1)
        if share and lost:time(routine.name, SAVING * share * latency(profile, routine)) > 0 and sent then
            senders[#senders + 1], complete = routine, complete and routine.complete
            threads, own = math.max(threads, routine.threads or 1), own or 2 * routine.own_calls > routine.calls
        end
    end
    if commonest and calls >= threads * (complete and MANY or MANY_BEFORE_SHED) then
        profile.report {
            lost = lost,
            routines = senders,
            evidence = ("There were %s%s %s of about 1 KiB or less, %.0f%% of all; most often %s with %s bytes.")
                :format(complete and "" or "at least ", peak.count(calls), kind.noun, 100 * calls / all,
                    commonest.routine, commonest.bytes == commonest.most_bytes and commonest.bytes
                    or commonest.bytes .. " to " .. commonest.most_bytes),
            advice = (own or #senders == 0) and kind.advice or "A library makes these calls. Give it more work for "
                .. "each: in ScaLAPACK, a larger block size, or fewer rows in the process grid.",
        }
    end
end

---@type Rule
return {
    title = "Many small messages",
    description = "Each message pays a fixed latency, in which kilobytes could have been moved. With small "
        .. "messages, that latency is nearly all of the time.",
    order = 50,
    detect = function(profile)
        for _, kind in ipairs(KINDS) do
            examine(profile, kind)
        end
    end,
}
