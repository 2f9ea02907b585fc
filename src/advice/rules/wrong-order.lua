---@type Rule
return {
    title = "Messages in the wrong order",
    description = "A rank waits for one message while another for it has been sent already.",
    needs = "trace",
    order = 12,
    detect = function(profile)
        for _, wait in ipairs(profile.waits("wrong-order")) do
            local detail = (", while a message from rank %d was ready"):format(wait.third_rank)
            local advice = "Receive in the order in which the messages are sent, or post an MPI_Irecv for "
                .. "each and take them as they come with MPI_Waitany. That saves as much of the wait"
                .. " as the work on the ready message can fill."
            peak.report_wait(profile, wait, detail, advice)
        end
    end,
}
