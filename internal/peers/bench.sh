#!/usr/bin/env bash
# Runs condkit beside its peers, and prints the tables of docs/performance.md.
#
#   COUNT=5          runs of each timed benchmark
#   BENCHTIME=200ms  length of each run
#   OUT=DIR          where the raw results go; the default is a new temporary directory
#   UPDATE=1         also write the tables into docs/performance.md
set -euo pipefail

: "${KUBEBUILDER_ASSETS:?must name a directory with kube-apiserver and etcd; make bench sets it}"
count=${COUNT:-5}
benchtime=${BENCHTIME:-200ms}
out=${OUT:-$(mktemp -d)}
mkdir -p "$out"
results=$(cd "$out" && pwd)/results.txt
cd "$(dirname "$0")"

cat >"$results" <<EOF
go: $(go env GOVERSION)
server: $("$KUBEBUILDER_ASSETS/kube-apiserver" --version)
runs: $count of $benchtime
load: $(uptime | sed -E 's/.*averages?: ([0-9]+[.,][0-9]+).*/\1/')
EOF

# record COMMAND... adds a command's output to the results.
record() {
	"$@" >>"$results" || {
		tail -n 40 "$results" >&2
		exit 1
	}
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go test -vet=off -c -o "$work/peers" .
only_benchmarks=(-test.run '^$' -test.cpu 2)
timed=("${only_benchmarks[@]}" -test.benchmem -test.benchtime "$benchtime")

# Whole rounds rather than -count, so that a slow period of the machine falls on every library.
for ((round = 1; round <= count; round++)); do
	echo "timing, round $round of $count" >&2
	record "$work/peers" "${timed[@]}" -test.bench '^Benchmark(SteadyPass|Apply|Aggregate|Scale)'
done

echo "growth in the root module" >&2
(
	cd ../..
	# -p 1 keeps the compiler from running beside a benchmark.
	# shellcheck disable=SC2046 # one argument for each package
	record go test -p 1 -vet=off "${timed[@]}" -count "$count" -bench '^BenchmarkScale' \
		$(grep -rl --include='*_test.go' --exclude-dir=peers --exclude-dir=examples '^func BenchmarkScale' . | sed 's|/[^/]*$||' | sort -u)
)

echo "a simulated day, flapping and memory" >&2
once=("$work/peers" "${only_benchmarks[@]}" -test.benchtime 1x -test.bench)
# These only count, so they can share the machine. The heap is measured in a process of its own.
"${once[@]}" '^BenchmarkRetained' >"$work/retained.txt" &
record "${once[@]}" '^Benchmark(Day|Flapping)'
wait $! || {
	cat "$work/retained.txt" >&2
	exit 1
}
record cat "$work/retained.txt"

echo "the real API server" >&2
record "${once[@]}" '^Benchmark(OneChange|Contention)'

if [[ ${UPDATE:-} == 1 ]]; then
	go run ./report "$results" ../../docs/performance.md
else
	go run ./report "$results"
fi
echo "The raw results, which benchstat can read, are in $results." >&2
