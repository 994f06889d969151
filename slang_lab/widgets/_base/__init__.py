"""What every view is built on, in the kernel and in the browser."""
