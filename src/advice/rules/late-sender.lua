---@type Rule
return {
    title = "Late sender",
    description = "A receive, or the wait for one, began before the matching send did.",
    needs = "trace",
    order = 20,
    detect = function(profile)
        for _, wait in ipairs(profile.waits("late-sender")) do
            local advice = "Send earlier, or even out the work that comes before the send. "
            if wait.site.routine:find("Wait") then
                advice = advice .. "Or move work that does not need the message ahead of the wait."
            else
                advice = advice .. "Or post an MPI_Irecv, and do work that does not need the message before MPI_Wait."
            end
            peak.report_wait(profile, wait, "", advice)
        end
    end,
}
