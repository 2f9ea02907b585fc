---@type Rule
return {
    title = "Late receiver",
    description = "A synchronous send, or one too large to be buffered, waited for its receive to be posted.",
    needs = "trace",
    order = 21,
    detect = function(profile)
        for _, wait in ipairs(profile.waits("late-receiver")) do
            local detail = wait.bytes
                and ("; the longest wait was to send %s bytes"):format(peak.count(wait.bytes)) or ""
            local advice = "Post the receive earlier, with MPI_Irecv ahead of the receiver's work. Or send "
                .. "with MPI_Isend, and wait only when the buffer is needed again."
            if wait.site.routine:find("Ssend") then
                advice = advice .. " If the handshake is not needed, use MPI_Send."
            end
            peak.report_wait(profile, wait, detail, advice)
        end
    end,
}
