---@type Rule
return {
    title = "Early reduce",
    description = "The root of a reduction or gather waits because no other rank has arrived with its part.",
    needs = "trace",
    order = 33,
    detect = function(profile)
        for _, wait in ipairs(profile.waits("early-reduce")) do
            local advice = "Give the root a share of the work that the others do before the call. Or use "
                .. "MPI_Ireduce or MPI_Igather, and let the root work until it needs the result."
            peak.report_wait(profile, wait, "", advice)
        end
    end,
}
