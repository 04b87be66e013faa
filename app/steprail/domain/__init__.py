"""Values and rules. Nothing here touches a file, a database or a screen."""
