-- Sends the requests of a file, in which each follows a line with its length, and prints a summary as JSON.

local requests, sent = {}, 0

function init(arguments)
  local file = assert(io.open(arguments[1], "rb"))
  for length in file:lines() do
    requests[#requests + 1] = file:read(tonumber(length))
  end
end

function request()
  sent = sent % #requests + 1
  return requests[sent]
end

function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do
    errors = errors + count
  end
  local format = '{"requests": %d, "microseconds": %d, "errors": %d, "p99": %d}'
  print(format:format(summary.requests, summary.duration, errors, latency:percentile(99)))
end
