---@type Rule
return {
    title = "Multiple output",
    description = "Several ranks wait at the same time while one rank sends to each of them in turn.",
    needs = "trace",
    order = 11,
    detect = function(profile)
        for _, wait in ipairs(profile.waits("multiple-output")) do
            local advice = "Have the data ready before the first send, and hand it out with one MPI_Bcast or "
                .. "MPI_Scatter, or with an MPI_Isend to each. If preparing it takes the time, let "
                .. "each rank prepare its own part."
            peak.report_wait(profile, wait, ", once for each in turn", advice)
        end
    end,
}
