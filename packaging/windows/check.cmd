@echo off
rem Installs, upgrades and removes Steprail silently, on Windows or in Wine: check.cmd SETUP.exe
rem If it is installed already, name its folder too.
set APP=%LOCALAPPDATA%\Programs\Steprail
if not "%~2"=="" set "APP=%~2"
set COMMAND=HKCU\Software\Classes\Steprail.Project\shell\open\command

start "" /wait %1 /S
if errorlevel 1 goto failed
if not exist "%APP%\steprail.exe" goto failed
if not exist "%APP%\steprail-window.exe" goto failed
if not exist "%APPDATA%\Microsoft\Windows\Start Menu\Programs\Steprail.lnk" goto failed
reg query HKCU\Software\Classes\.steprail /ve
if errorlevel 1 goto failed
reg query %COMMAND% /ve
if errorlevel 1 goto failed

echo labels> "%APP%\kept.steprail"
echo labels> "%APP%\_internal\kept.steprail"
start "" /wait %1 /S
if errorlevel 1 goto failed

start "" /wait "%APP%\uninstall.exe" /S _?=%APP%
if errorlevel 1 goto failed
if exist "%APP%\steprail.exe" goto failed
if exist "%APP%\Licences" goto failed
reg query %COMMAND% /ve 2>nul
if not errorlevel 1 goto failed
if not exist "%APP%\kept.steprail" goto failed
if not exist "%APP%\_internal\kept.steprail" goto failed
echo The installer passed.
exit /b 0

:failed
echo The installer failed its check.
exit /b 1
