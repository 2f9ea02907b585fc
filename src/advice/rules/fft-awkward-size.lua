local LARGEST_GOOD_PRIME = 13 -- FFTW has code of its own for factors up to here
local LONGEST = 1 << 40

---@param n integer
---@return integer factor the largest prime one, or the product of those above 1,000
local function largest_factor(n)
    local factor = 2
    while factor * factor <= n and factor <= 1000 do
        if n % factor == 0 then
            n = n // factor
        else
            factor = factor + 1
        end
    end
    return n
end

---@param n integer
---@param primes? integer[]
---@return integer size the first from n up that has no factor above 7
local function next_good_size(n, primes)
    primes = primes or { 7, 5, 3, 2 }
    local best, power = math.maxinteger, 1
    while primes[1] and power < n do
        local rest = next_good_size((n + power - 1) // power, { table.unpack(primes, 2) })
        best, power = rest < math.maxinteger and math.min(best, power * rest) or best, power * primes[1]
    end
    return power >= n and math.min(best, power) or best
end

---@param shape Shape
---@return number saving the share of its time that good sizes would save
---@return integer? worst the length with the largest factor
local function judge(shape)
    local passes, slowed, worst = 0, 0, nil
    for _, name in ipairs { "n", "n0", "n1", "n2" } do
        local n = math.min(math.max(shape.sizes[name] or 1, 1), LONGEST)
        local factor = largest_factor(n)
        -- The first kinds of DCT and DST work on n - 1 and n + 1, and the kind is not known.
        if shape.options:find("r2r") then
            factor = math.min(factor, largest_factor(n - 1), largest_factor(n + 1))
        end
        passes = passes + math.log(n)
        slowed = slowed + math.log(n) * (factor <= LARGEST_GOOD_PRIME and 1 or factor <= 31 and 1.5 or 3)
        if factor > LARGEST_GOOD_PRIME and (not worst or factor > largest_factor(worst)) then
            worst = n
        end
    end
    return worst and 1 - passes / slowed or 0, worst
end

---@type Rule
return {
    title = "FFT size with a large prime factor",
    description = "FFTW is fastest on lengths that are products of 2, 3, 5 and 7. A large prime factor needs "
        .. "another algorithm, which is several times as slow.",
    order = 48,
    detect = function(profile)
        for _, routine in ipairs(profile.routines()) do
            local is_transform = routine.group == "FFTW" and routine.name:find("execute")
            local saved_s, others, first, length = 0, -1, nil, 0
            for _, shape in ipairs(is_transform and profile.shapes(routine) or {}) do
                local saving, worst = judge(shape)
                if shape.kind == "exact" and worst then
                    saved_s, others = saved_s + saving * shape.total_s, others + 1
                    first, length = first or shape, first and length or worst
                end
            end
            if first then
                local lost, factor = profile.claim(), largest_factor(length)
                local flaw = factor == length and length < 1e6 and "is prime" or "has the factor " .. factor
                peak.charge(profile, lost, routine, saved_s)
                profile.report {
                    lost = lost,
                    routines = { routine },
                    evidence = ("%s took %s in %s with %s, and %d %s.%s"):format(routine.name,
                        peak.time(first.total_s, routine.exact), peak.calls(routine, first.calls), first.text, length,
                        flaw, others > 0 and (" Other sizes like it: %d."):format(others) or ""),
                    advice = ("Change the length from %d to %d, which has no factor above 7. Choose the grid so, or "
                        .. "pad with zeros where the method allows it, as in a convolution."):format(
                        length, next_good_size(length)),
                }
            end
        end
    end,
}
