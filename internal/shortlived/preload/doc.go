// Package preload makes a program start faster, by having the kernel cache its
// file in huge pages. Each later start then maps 2 MB of code with one page
// fault, where it would take 32. The effect lasts until the kernel evicts the file.
package preload
