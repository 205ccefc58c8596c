// Package launcher confines a program between its fork and its exec, where Go runs no code of ours. So this
// binary is started in the program's place, confines itself, and then becomes the program.
//
// That happens while this package is initialised, so no main function need know of it. Go initialises a package
// as soon as its imports allow. Keep those few, and a launch skips most of the time that the binary takes to start.
package launcher
