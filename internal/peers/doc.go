// Package peers compares condkit with the libraries it replaces: differential
// tests, the code of docs/migration.md, and the benchmarks of docs/performance.md.
//
// It is a module of its own, so that users of condkit do not inherit these dependencies.
package peers
