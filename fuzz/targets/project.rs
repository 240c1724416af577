#![no_main]

skirmish_fuzz::target!(Project);
