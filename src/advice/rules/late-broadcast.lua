---@type Rule
return {
    title = "Late broadcast",
    description = "Ranks wait in a broadcast or scatter because its root has not arrived.",
    needs = "trace",
    order = 32,
    detect = function(profile)
        for _, wait in ipairs(profile.waits("late-broadcast")) do
            local advice = "Take work off the root, or have it broadcast before work that the data does not "
                .. "depend on. Or use MPI_Ibcast or MPI_Iscatter, and let the others work until they "
                .. "need the data."
            peak.report_wait(profile, wait, " as the root", advice)
        end
    end,
}
