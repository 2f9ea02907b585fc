-- Those that only forward, such as FlexiBLAS, are not listed.
local TUNED = {
    OpenBLAS = true, MKL = true, BLIS = true, ATLAS = true, NVPL = true, ["Arm Performance Libraries"] = true,
    reference = false, GSL = false,
}

---One BLAS can be several files in a folder.
---@class Blas
---@field name string
---@field tuned boolean
---@field routines Routine[] those that were called

---@param libraries Library[]
---@param called table<string, Routine[]> by path
---@return Blas[] those that were called, and the tuned ones that were not
local function find_all(libraries, called)
    local all, by_key = {}, {}
    for _, library in ipairs(libraries) do
        local tuned, routines = TUNED[library.implementation], called[library.path] or {}
        local key = library.implementation .. " " .. (library.path:match("^.*/") or "")
        if tuned or tuned == false and routines[1] then
            local blas = by_key[key] or { tuned = tuned, routines = {} }
            all[#all + 1], by_key[key] = not by_key[key] and blas or nil, blas
            blas.name = not routines[1] and blas.name or ("%s (%s)"):format(library.implementation, library.path)
            table.move(routines, 1, #routines, #blas.routines + 1, blas.routines)
        end
    end
    return all
end

---The time lost can be told only where both ran the same routine with the same sizes.
---@param profile Profile
---@param routines Routine[]
---@return Claim?
local function compare(profile, routines)
    local lost, best = profile.claim(), {}
    for pass = 1, 2 do
        for _, routine in ipairs(routines) do
            local slower_s = 0
            for _, shape in ipairs(routine.complete and profile.shapes(routine) or {}) do
                local key, each_s = peak.stem(routine.name) .. " " .. shape.text, shape.total_s / shape.calls
                if shape.kind == "exact" and shape.calls > 0 then
                    best[key] = math.min(best[key] or each_s, each_s)
                    slower_s = slower_s + (each_s - best[key]) * shape.calls
                end
            end
            lost:time(routine.name, pass == 2 and slower_s - profile.claimed(routine.name) or 0)
        end
    end
    return lost:seconds() > math.max(profile.run_s / 100, 0.005) and lost or nil
end

---@param profile Profile
---@param all Blas[]
---@param ranks integer[]
local function judge(profile, all, ranks)
    local parts, routines, used, untuned, total_s = {}, {}, 0, false, 0
    for _, blas in ipairs(all) do
        local seconds, exact = 0, true
        for _, routine in ipairs(blas.routines) do
            seconds, exact, routines[#routines + 1] = seconds + routine.self_s, exact and routine.exact, routine
        end
        parts[#parts + 1] = blas.name .. (blas.routines[1] and ", which took " .. peak.time(seconds, exact)
            or ", whose BLAS was never called")
        used, untuned, total_s = used + (blas.routines[1] and 1 or 0), untuned or not blas.tuned, total_s + seconds
    end
    -- A spare library beside a tuned one that does all the work does no harm.
    if (used > 1 or untuned) and total_s > math.max(profile.run_s / 100, 0.005) then
        profile.report {
            lost = compare(profile, routines),
            routines = routines,
            ranks = ranks,
            evidence = "One process has " .. table.concat(parts, "; and ") .. ".",
            advice = "Link the program and all its libraries with one tuned BLAS, or all with FlexiBLAS. `ldd` and "
                .. "LD_DEBUG=files show what loads each; LD_PRELOAD of the better one is a quick trial.",
        }
    end
end

---@type Rule
return {
    title = "Two BLAS libraries in one process",
    description = "With two BLAS libraries loaded, the order of loading decides which one a call reaches. It may "
        .. "be the slower, and each may start a full set of threads that spin while the other works.",
    order = 70,
    detect = function(profile)
        local called, sets, by_key = {}, {}, {}
        for _, routine in ipairs(profile.routines()) do
            if routine.group == "BLAS" then
                called[routine.library] = called[routine.library] or {}
                table.insert(called[routine.library], routine)
            end
        end
        for process in profile.processes() do
            local libraries, paths = process.count == 1 and profile.libraries(process) or {}, {}
            for i, library in ipairs(libraries) do
                paths[i] = library.path
            end
            table.sort(paths)
            local key = table.concat(paths, "\0")
            local set = by_key[key] or { all = find_all(libraries, called), ranks = {} }
            sets[#sets + 1], by_key[key] = not by_key[key] and set or nil, set
            set.ranks[#set.ranks + 1] = process.rank
        end
        for _, set in ipairs(sets) do
            if #set.all > 1 then
                judge(profile, set.all, set.ranks)
            end
        end
    end,
}
