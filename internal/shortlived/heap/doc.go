// Package heap spares a process that imports it most of the page faults of its
// first allocations. On Linux, an idle core has the kernel supply those pages in
// one call while the process starts. Elsewhere the package does nothing.
package heap
