---@type Rule
return {
    title = "Wait at a barrier",
    description = "Each rank waits from its own arrival at a barrier until that of the last.",
    needs = "trace",
    order = 30,
    detect = function(profile)
        for _, wait in ipairs(profile.waits("wait-at-barrier")) do
            local advice = "Even out the work before the barrier, starting with the rank that is named first "
                .. "as late. If no result depends on the barrier, remove it: messages and collectives"
                .. " bring their own order."
            peak.report_wait(profile, wait, "", advice)
        end
    end,
}
