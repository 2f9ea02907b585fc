---@type Rule
return {
    title = "Blocked sender",
    description = "A send came late because its rank was itself waiting for a third one, so one delay is "
        .. "passed down a chain.",
    needs = "trace",
    order = 10,
    detect = function(profile)
        for _, wait in ipairs(profile.waits("blocked-sender")) do
            local detail = (", while the sender itself waited in %s for rank %d"):format(
                wait.third and wait.third.routine or "MPI", wait.third_rank)
            local advice = "If the message does not depend on what the sender waits for, send it before that"
                .. " receive. If it is only passed on, send it straight from the first rank, or in "
                .. "pieces so that the chain works as a pipeline."
            peak.report_wait(profile, wait, detail, advice)
        end
    end,
}
