#!/usr/bin/env bash
# Runs condkit beside its peers, and prints benchstat's ratios and the tables of docs/performance.md.
#
#   COUNT=6          runs of each timed benchmark; benchstat needs 6 for a confidence interval
#   BENCHTIME=200ms  length of each run
#   OUT=DIR          where the raw results go; the default is a new temporary directory
#   UPDATE=1         also write the tables into docs/performance.md
set -euo pipefail

: "${KUBEBUILDER_ASSETS:?must name a directory with kube-apiserver and etcd; make bench sets it}"
count=${COUNT:-6}
benchtime=${BENCHTIME:-200ms}
out=${OUT:-$(mktemp -d)}
mkdir -p "$out"
out=$(cd "$out" && pwd)
cd "$(dirname "$0")"

benchstat() { go run golang.org/x/perf/cmd/benchstat@v0.0.0-20260929162123-406019bb8b68 "$@"; }

# bench FILE ARGS... adds to FILE what go test measures. -p 1 keeps the compiler from running beside it.
bench() {
	local file=$out/$1.txt
	shift
	go test -p 1 -vet=off -run '^$' -cpu 2 -timeout 0 "$@" >>"$file" || {
		tail -n 40 "$file" >&2
		exit 1
	}
}

rm -f "$out"/{speed,scale,concurrent,counted}.txt
cat >"$out/machine.txt" <<EOF
go: $(go env GOVERSION)
server: $("$KUBEBUILDER_ASSETS/kube-apiserver" --version)
runs: $count of $benchtime
load: $(uptime | sed -E 's/.*averages?: ([0-9]+[.,][0-9]+).*/\1/')
EOF

# Whole rounds rather than -count, so that a slow spell of the machine falls on every library.
timed=(-benchmem -benchtime "$benchtime")
for ((round = 1; round <= count; round++)); do
	echo "timing, round $round of $count" >&2
	bench speed "${timed[@]}" -bench '^Benchmark(Steady|RollUp|Aggregate)' .
	bench concurrent "${timed[@]}" -bench '^BenchmarkConcurrent' -cpu 1,2 .
	bench scale "${timed[@]}" -bench '^BenchmarkScale' .
done

echo "scaling in the root module" >&2
(
	cd ../..
	# shellcheck disable=SC2046 # one argument for each package
	bench scale "${timed[@]}" -count "$count" -bench '^BenchmarkScale' \
		$(grep -rl --include='*_test.go' --exclude-dir=peers '^func BenchmarkScale' . | sed 's|/[^/]*$||' | sort -u)
)

echo "memory, flapping, and the real API server" >&2
bench counted -benchtime 1x -bench '^Benchmark(Retained|Flapping|Contention|Churn)' .

cat "$out"/{machine,speed,concurrent,scale,counted}.txt >"$out/all.txt"
benchstat -filter '.unit:(ns/op OR allocs/op)' -row .name -col /lib "$out/speed.txt"
echo
benchstat -filter .unit:ns/op -row /objects -col /gomaxprocs "$out/concurrent.txt"
echo
if [[ ${UPDATE:-} == 1 ]]; then
	go run ./report "$out/all.txt" ../../docs/performance.md
else
	go run ./report "$out/all.txt"
fi
echo "The raw results are in $out/all.txt." >&2
