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
            local advice = "Send with MPI_Isend, go on working, and wait only when the buffer is needed again. Or "
                .. "post MPI_Irecv ahead of the receiver's work and call MPI_Test now and then during it. An early "
                .. "MPI_Irecv alone hides this finding and saves nothing, unless the library has asynchronous "
                .. "progress: most move a large message only while the receiver is in an MPI call."
            if wait.site.routine:find("Ssend") then
                advice = advice .. " If the handshake is not needed, use MPI_Send."
            end
            peak.report_wait(profile, wait, detail, advice)
        end
    end,
}
