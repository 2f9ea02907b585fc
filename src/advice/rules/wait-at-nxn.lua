---@type Rule
return {
    title = "Wait at an all-to-all collective",
    description = "In a collective in which every rank needs data from every other, each waits from its own "
        .. "arrival until that of the last.",
    needs = "trace",
    order = 31,
    detect = function(profile)
        for _, wait in ipairs(profile.waits("wait-at-nxn")) do
            local nonblocking = wait.site.routine:gsub("_(%u)", function(letter) return "_I" .. letter:lower() end, 1)
            local advice = "Even out the work before the call, starting with the rank that is named first as late. "
                .. ("Or start it with %s, and do other work until the result is needed."):format(nonblocking)
            peak.report_wait(profile, wait, "", advice)
        end
    end,
}
