// Makes work.go a program that uses libc, as one that imports net does.
package main

import "C"
